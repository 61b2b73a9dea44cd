"""Fill a page's template. Everything is escaped unless the template says otherwise."""

import gzip
import json
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

PAGES = Path(__file__).with_name("pages")
_JSON: dict[str, Any] = {"separators": (",", ":"), "allow_nan": False}


def render(template: Path, title: str, data: Any, nonce: str = "", **values: Any) -> str:
    """The template may use the files beside it and those in `PAGES`. Its scripts get `data`."""
    loader = FileSystemLoader([template.parent, PAGES])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = _JSON
    environment.globals["verbatim"] = lambda name: Markup(loader.get_source(environment, name)[0])
    values |= {"title": title, "data": data, "nonce": nonce}
    return environment.get_template(template.name).render(values)


def packed(record: Any) -> str:
    """Compressed JSON, which `unpack` in dom.js reads."""
    return b64encode(gzip.compress(json.dumps(record, **_JSON).encode(), 6, mtime=0)).decode()

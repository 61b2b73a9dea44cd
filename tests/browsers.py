"""Headless Chromium and Firefox behind one small interface, each with a fake microphone."""

import shutil
import time

import pytest
from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from support import K7BD3

PATIENCE_S = 90  # only a failing test waits this long
# Runs before a page's own scripts, to note its errors and what it plays.
WATCH = """() => {
  window.errors = [];
  addEventListener("error", (event) => errors.push(event.message));
  addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
  addEventListener("unhandledrejection", ({ reason }) => reason.name === "Error" || errors.push(String(reason)));
  addEventListener("beforeunload", (event) => event.stopImmediatePropagation());
  const start = AudioBufferSourceNode.prototype.start;
  AudioBufferSourceNode.prototype.start = function (when, offset, length) {
    window.played = [offset, offset + length];
    start.call(this, when, offset, length);
  };
}"""  # noqa: E501


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


def _chromium(says=K7BD3):
    """Its microphone plays a recording once."""
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = _program("chromium"), True
    for flag in (
        *("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"),
        *("disable-background-networking", "disable-component-update"),
        *("use-fake-ui-for-media-stream", "use-fake-device-for-media-stream"),
        f"use-file-for-fake-audio-capture={says}%noloop",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def _firefox():
    """Its microphone gives a tone."""
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = _program("firefox-esr", "firefox"), True
    options.add_argument("-headless")
    options.set_preference("media.navigator.streams.fake", True)
    options.set_preference("media.navigator.permission.disabled", True)
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


BROWSERS = {"chromium": _chromium, "firefox": _firefox}


class Page:
    def __init__(self, name, **options):
        self.browser, self.driver = name, BROWSERS[name](**options)
        self.driver.script.pin(WATCH)

    def open(self, address, width=1280, height=800, scale=1):
        size, window = {"width": width, "height": height}, self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(
            context=window, viewport=size, device_pixel_ratio=scale
        )
        self.driver.get(address)

    def until(self, condition):
        """The first true result of a function, or of a JavaScript expression."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            try:
                if result := condition() if callable(condition) else self.value(condition):
                    return result
            except NoSuchElementException, StaleElementReferenceException:
                pass
            assert not self.value("errors")
            time.sleep(0.15)
        pytest.fail(f"waited in vain on: {self.value('document.body.innerText')[:3000]}")

    def expose_globals(self, *names):
        """Copy top-level constants to `window`, since Firefox's driver cannot see them."""
        self.driver.execute_script(
            """const script = document.createElement("script");
            script.nonce = [...document.scripts].find((own) => own.nonce).nonce;
            script.textContent = arguments[0];
            document.head.append(script);""",
            f"window.exposed = {{ {', '.join(names)} }};",
        )

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector, text=""):
        """Wait for an element that is shown and holds this text."""
        search = """[...document.querySelectorAll(arguments[0])].find((element) =>
            element.checkVisibility() && element.textContent.includes(arguments[1]))"""
        return self.until(lambda: self.value(search, selector, text))

    def click(self, selector, text=""):
        self.until(lambda: self.find(selector, text).click() or True)

    def text(self, selector):
        return self.until(lambda: [self.find(selector).get_property("innerText")])[0]

    def press(self, *keys, held=None):
        actions = ActionChains(self.driver)
        actions = actions.key_down(held) if held else actions
        actions = actions.send_keys(*keys)
        (actions.key_up(held) if held else actions).perform()

    def tab_to(self, selector):
        """Reach an element with the Tab key alone, going backward if it lies behind."""
        behind = """document.activeElement.compareDocumentPosition(
            document.querySelector(arguments[0])) === Node.DOCUMENT_POSITION_PRECEDING"""
        held = Keys.SHIFT if self.value(behind, selector) else None
        for _ in range(80):
            if self.value("document.activeElement.matches(arguments[0])", selector):
                return
            self.press(Keys.TAB, held=held)
        pytest.fail(f"Tab does not reach {selector}")

    def in_window(self, selector, text=""):
        """Whether the middle of an element can be seen without scrolling."""
        seen = """(({ x, y, width, height }) =>
            arguments[0].contains(document.elementFromPoint(x + width / 2, y + height / 2))
        )(arguments[0].getBoundingClientRect())"""
        return self.until(lambda: [self.value(seen, self.find(selector, text))])[0]

    def played(self):
        """From where to where in its sound the page last played, in seconds."""
        return self.until("(([last]) => (window.played = null, last))([window.played])")

    def fits_the_width(self):
        return self.value("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    page = Page(request.param)
    yield page
    page.driver.quit()


@pytest.fixture
def page(browser):
    """Its scripts must raise no error."""
    yield browser
    errors = browser.value("window.errors")
    browser.driver.get("about:blank")
    assert not errors

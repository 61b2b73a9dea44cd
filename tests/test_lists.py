"""List files: headers, titles, columns, other formats and encodings."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as some
from spellplan import InputError
from spellplan.inputs.lists import read_list
from support import AUDIO, DATA, needs_data

NAME_WAV = AUDIO / "name.wav"
CUSTOMERS = "Customer No, Last Name\n1, Muller\n2, Miller\n"


@pytest.fixture
def read_entries(tmp_path):
    def write_and_read(content, name="list.txt", column=None):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [entry for entry, _ in read_list(path, column)]

    return write_and_read


@pytest.mark.parametrize("name", ["list.txt", "list.csv", "LIST.TSV"])
@pytest.mark.parametrize(
    "header",
    [
        "Surname",
        "SURNAMES",
        "last_name",
        "LastName",
        '"Last Name"',
        "Nachname",
        "entry",
        "Customer list",
        "Customer surnames",
        "Customer surnames\n",
        "Customer surnames,,\n,,",
        "Surnames in the north\n",
        "Customer surnames\nSurname",
        "Acme Ltd\nMarch 2027\n\nSurname",
        "Our regulars:",
        "Regulars\n========",
        "# exported on Monday\nSurname",
        "sep=;\nSurname",
    ],
)
def test_a_header_or_title_is_not_an_entry(read_entries, header, name):
    expected = ["Müller", "Miller", "van der Meer", "Muir"]
    assert read_entries("\n".join([header, *expected]), name) == expected


@pytest.mark.parametrize(
    ("name", "header", "expected"),
    [
        ("list.csv", "Postcode", ["SW1A 2AA", "W4 7YR"]),
        ("list.txt", "POSTCODE", ["SW1A 2AA", "W4 7YR"]),
        ("list.csv", "Kennzeichen", ["B-AB 123", "M-XY 9"]),
        ("list.csv", "Customer", ["Muller", "Miller"]),
        ("list.txt", "Delivery ZIP", ["15213", "01803"]),
        ("list.txt", "E-mail", ["jo@xy.com", "al@xy.com"]),
        ("list.txt", "Call sign", ["W1AW"]),
    ],
)
def test_the_header_of_other_kinds_of_entry(read_entries, name, header, expected):
    assert read_entries("\n".join([header, *expected]), name) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Postcode,Remarks\nSW1A 2AA,new\nW4 7YR,",
        "```csv\nPostcode\nSW1A 2AA\nW4 7YR\n```",
        "Postcode\nSW1A\xa02AA\nW4 7YR",
    ],
)
def test_remarks_and_pasted_text_give_the_same_entries(read_entries, text):
    assert read_entries(text, "list.csv") == ["SW1A 2AA", "W4 7YR"]


def test_a_repeated_header_is_not_an_entry(read_entries):
    text = "Surname\nMuller\n\ufeffSurname\nMiller"
    assert read_entries(text) == read_entries(text, column="surname") == ["Muller", "Miller"]


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "van der Meer\nMiller\nMuller",
        "Oxford Street\nBaker Street\nStrand",
        "Post Street\nBaker Street\nStrand",
        "QWERTY\nK7BD3X\nAB12CD",
        "Miller\n\nMuller\n\nMuir",
        "\n\nMiller\nMuller\n\nMuir\n\n",
        "SW1A 2AA\n\nW4 7YR\nN1 9GU",
        "door\nentry\nexit",
        "#12\n#14",
        "Smith, Jo\nMiller\nFlat 2, 14",
        "\t15213\n\t01803",
    ],
)
def test_no_entry_is_taken_for_a_header(read_entries, text, name):
    assert read_entries(text, name) == [line.strip() for line in text.split("\n") if line]


@pytest.mark.parametrize(
    "text",
    [
        "Regulars\n\nMiller\nMuller",
        "Spring 2027\n\nMiller\nMuller\n\nMuir\nMullen",
        "Customer\nMiller\nMuller",
        "Code Red\nAmber\nGreen",
        "operator\n101\n102",
        "Acme Ltd\nSurname\nMiller",
    ],
)
def test_an_ambiguous_first_line_is_refused_and_the_remedy_works(read_entries, text):
    with pytest.raises(InputError, match=r"list\.txt:1: it is ambiguous whether .* title"):
        read_entries(text)
    assert read_entries("entry\n" + text) == list(filter(None, text.split("\n")))


@pytest.mark.parametrize("title", ["", "Customer list, March\n\n", "Last Name\n\n"])
@pytest.mark.parametrize("delimiter", [", ", ",", ";", "; ", "\t", "|", " | "])
def test_a_column_is_chosen_by_name(read_entries, delimiter, title):
    text = title + CUSTOMERS.replace(", ", delimiter)
    with pytest.raises(InputError, match=r"ambiguous .*'Customer No', 'Last Name'.* --column"):
        read_entries(text)
    assert read_entries(text, column=" last  NAME") == ["Muller", "Miller"]
    assert read_entries(text, column="Customer No") == ["1", "2"]


def test_a_named_column_keeps_its_weights(tmp_path):
    path = tmp_path / "list.csv"
    path.write_text('"Ort, Land",Kunde,Weight\n"Ulm, DE",Muller,2\nGraz,,3\nBern,Miller\n')
    assert read_list(str(path), column="kunde") == [("Muller", 2), ("Miller", 1)]
    assert read_list(path, column="Ort, Land") == [("Ulm, DE", 2), ("Graz", 3), ("Bern", 1)]


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (CUSTOMERS, "Lastname", r":1: no column is headed 'Lastname'.* did you mean Last Name"),
        (CUSTOMERS, "", ":1: no column is headed ''"),
        ("Muller\nMiller", "Surname", ":1: no column is headed 'Surname'"),
        ("name,name\na,b", "name", ":1: there are two columns called name"),
        ("\n", "name", "the list is empty"),
    ],
)
def test_a_wrong_column_is_an_error(read_entries, text, column, message):
    with pytest.raises(InputError, match=message):
        read_entries(text, column=column)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("list.txt", "1, Muller\n2, Miller", "ambiguous what the columns are"),
        ("list.txt", "Kunde, Ort\n1, Ulm\n2, Graz", "ambiguous what the columns are"),
        ("list.csv", "Muller, Ulm\nMiller, Graz", "ambiguous what the columns are"),
        ("list.txt", "Muller; Ulm\nMiller; Graz", "ambiguous what the columns are"),
        ("list.txt", "Muller|Ulm\nMiller|Graz", "ambiguous what the columns are"),
        ("list.txt", "Muller, Miller, Muir", "ambiguous what the columns are"),
        ("list.txt", "Customer surnames\n1,Muller\n2,Miller", "ambiguous what the columns are"),
        ("list.txt", "Muller\t2\n\t5", "ambiguous what the columns are"),
        ("list.csv", "Name,Postcode\nMuller,W4 7YR", "ambiguous which column"),
        ("list.txt", "Customer No   Last Name\n1             Muller", "aligned with spaces"),
        ("list.txt", "1. Muller\n2. Miller", "a number or a bullet"),
        ("list.csv", "Card\n4.24242E+15\n", "a spreadsheet has rounded"),
        ("g.grxml", '<?xml version="1.0"?>\n<grammar root="a">\n</grammar>', "an SRGS grammar"),
        ("list.txt", "<grammar>\n<item>Muller</item>\n</grammar>", "an SRGS grammar"),
        ("g.gram", "#ABNF 1.0 UTF-8;\n$name = Muller | Miller;", "an SRGS grammar"),
        ("g.gram", "#JSGF V1.0;\ngrammar names;", "a JSGF grammar"),
        ("list.xml", "<names>\n<name>Muller</name>\n</names>", "XML"),
        ("list.json", json.dumps(["Muller", "Miller"], indent=1), "JSON"),
        ("list.json", json.dumps({"Muller": 1}), "JSON"),
        ("list.txt", "{\\rtf1\\ansi\nMuller\\\n}", "rich text"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_its_line(read_entries, name, text, message):
    with pytest.raises(InputError, match=rf"{name}:\d: .*{message}"):
        read_entries(text, name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Zoë\n".encode("cp1252") + "Müller\n".encode(), ":2: mixed encodings"),
        ("Вади\n".encode() + "Zoë\n".encode("cp1252"), ":1: mixed encodings"),
        ("Miller\n".encode("utf-8-sig") + "Zoë\n".encode("cp1252"), ":1: mixed encodings"),
        ("Muller\nMiller\n".encode("utf-16-le"), "byte order mark"),
        ("Müller\nMiller\n".encode("utf-16-be"), "byte order mark"),
        ("Muller\n".encode("utf-16")[:-1], "save it as UTF-8"),
        (b"Muller\n" + "Miller\n".encode("utf-16"), "save it as UTF-8"),
        (b"PK\3\4\x14\0\0\0\x81", "export a workbook as CSV"),
    ],
)
def test_bytes_that_do_not_decode_are_refused(read_entries, content, message):
    with pytest.raises(InputError, match=message):
        read_entries(content)


def test_windows_1252_that_resembles_utf_8_is_read(read_entries):
    expected = ["JOSÉ’S", "„Fuß“", "SÃO PAULO"]
    assert read_entries("\n".join(expected).encode("cp1252")) == expected


@pytest.mark.parametrize("weight", ["", "\t1"])
def test_a_long_list_loses_only_its_headers(read_entries, weight):
    expected = [f"AB{number:04}" for number in range(1000)]
    lines = [entry + weight for entry in expected]
    assert read_entries("\n".join(["Code", *lines[:900], "", "Code", *lines[900:]])) == expected


FRAGMENTS = [*'\n\n\t,;|" :', "name", "entry", "weight", "Customer No", "Muller", "1", "---"]


@given(some.lists(some.sampled_from(FRAGMENTS)), some.sampled_from([None, "name", "weight"]))
def test_any_text_gives_entries_from_it_or_an_error_with_the_path(
    tmp_path_factory, fragments, column
):
    path, text = tmp_path_factory.getbasetemp() / "any.csv", "".join(fragments)
    path.write_text(text)
    try:
        rows = read_list(path, column)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(entry and entry.replace('"', "") in text.replace('"', "") for entry, _ in rows)


@needs_data
def test_the_reported_lists():
    directory = DATA / "faults"
    assert read_list(directory / "postcodes.csv") == [("SW1A 2AA", 1), ("W4 7YR", 1)]
    assert read_list(directory / "title.txt") == [("Müller", 1), ("Miller", 1)]
    assert read_list(directory / "comma-space.csv", "Last Name") == [("Muller", 1), ("Miller", 1)]
    causes = {
        "comma-space.csv": "ambiguous which column",
        "mixed-encoding.txt": "mixed encodings",
        "utf16-no-bom.txt": "byte order mark",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_list(directory / name)


def test_the_column_option_of_run_evaluate_and_explain(cli):
    Path("list.csv").write_text(CUSTOMERS)
    Path("manifest.tsv").write_text(f"path\ttext\n{NAME_WAV}\tMULLER\n")
    options = "--list", "list.csv", "--column", "last name"
    assert cli("run", NAME_WAV, *options, "--value").stdout == "Muller\n"
    evaluation = json.loads(cli("evaluate", "manifest.tsv", *options, "--json").stdout)
    assert evaluation["symbol_error"] == 0
    assert cli("explain", NAME_WAV, "--at", 1, *options).stdout
    assert "--column" in cli("explain", NAME_WAV, "--at", 1, *options[:2], status=1).stderr
    assert "needs --list" in cli("run", NAME_WAV, *options[2:], status=2).stderr


def test_resume_refuses_another_column(cli):
    Path("list.csv").write_text(CUSTOMERS)
    arguments = "run", NAME_WAV, "--list", "list.csv", "-o", "out.jsonl", "--resume", "--column"
    cli(*arguments, "Last Name")
    assert "different --column" in cli(*arguments, "Customer No", status=2).stderr

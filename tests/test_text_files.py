"""Manifests, transcripts and lists, as editors and spreadsheets save them."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as some
from spellplan import InputError
from spellplan.inputs.lists import read_list
from spellplan.inputs.manifest import read_labelled, read_manifest
from spellplan.inputs.text import read_text
from spellplan.inputs.textgrid import labelled_intervals
from spellplan.language.transcript import Transcriber
from spellplan.phrases.wordlist import WordList
from spellplan.views.words import table_cell

CLEAN = "path\tspeaker\ttext\nzoé 1.wav\tRené\t007\nb.wav\t\t1E5\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", ","),
        "sep=;\n" + CLEAN.replace("\t", ";").replace("\n", ";;\n;;;;\n"),
        "My recordings, March\n\n" + CLEAN.replace("path\tspeaker\ttext", " Path \tSPEAKER\tText"),
        '"text", "path", "speaker"\n"007", "zoé 1.wav", "René"\n"1E5", "b.wav", ""',
    ],
)
def test_a_manifest_reads_the_same(tmp_path, text, encoding):
    (tmp_path / "m.tsv").write_bytes(text.encode(encoding))
    rows = [
        (entry.path.name, entry.speaker, entry.text) for entry in read_manifest(tmp_path / "m.tsv")
    ]
    assert rows == [("zoé 1.wav", "René", "007"), ("b.wav", "", "1E5")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.wav\tK\n", "m.tsv:1: no header"),
        ("path,text\n\na.wav,K,7\n", "m.tsv:3: 3 cell"),
        ("path\tspeaker\ttext\na.wav\tK 7\n", "m.tsv:2: 2 cell"),
        ('path,text\na.wav,"K\nb.wav,7\n', "m.tsv:2: .*quotes"),
        ("path,text\n", "no rows"),
    ],
)
def test_a_bad_manifest_names_its_line(tmp_path, text, message):
    (tmp_path / "m.tsv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "m.tsv")


def test_a_folder_with_transcripts_beside_the_recordings(tmp_path):
    (tmp_path / "a.wav").touch()
    (tmp_path / "a.txt").write_text("k7b\n")
    assert [(e.path.name, e.text.strip()) for e in read_labelled([tmp_path])] == [("a.wav", "k7b")]


def test_manifests_and_transcripts_are_found_in_any_letter_case(tmp_path):
    (tmp_path / "A.WAV").touch()
    (tmp_path / "A.TXT").write_text("k7b")
    (tmp_path / "._M.CSV").write_bytes(b"\0\5\x16\7")  # macOS's metadata
    assert [entry.text for entry in read_labelled([tmp_path])] == ["k7b"]
    (tmp_path / "M.CSV").write_text("path,text\nA.WAV,007")
    assert [entry.text for entry in read_labelled([tmp_path])] == ["007"]


@pytest.mark.parametrize(
    "text", ["k7b", "K 7 B", "k seven b", "K-7-B.", "K, Seven, B", "k-seven-b", "K\xa07 B"]
)
def test_transcripts(english, text):
    assert Transcriber(english).words(text, "") == ("K", "7", "B")


def test_other_words_and_unknown_characters(english):
    assert Transcriber(english).words("[Rub out]a1", "") == ("[rub]", "[out]", "A", "1")
    with pytest.raises(InputError, match="m:3: '€' is not a symbol"):
        Transcriber(english).words("5€", "m:3")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "Müller\t2.5\n\nO'Neil, Sean\nRoute 66\t1\n",
        'Names\r\nname,weight\r\nMüller,2.5\r\n"O\'Neil, Sean",\r\nRoute 66,1\r\n',
        "Weight;Name;Remarks\n2,5;Müller;x\n;O'Neil, Sean\n1;Route 66;",
        'id,name,weight\n7,Müller,2.5\n8,"O\'Neil, Sean"\n9,Route 66,1',
        "code\tentry\tweight\nA\tMüller\t2,5\nB\tO'Neil, Sean\n\t\t\nC\tRoute 66\t1",
    ],
)
def test_a_list_reads_the_same(tmp_path, text, encoding):
    (tmp_path / "l.txt").write_bytes(text.encode(encoding))
    assert WordList(tmp_path / "l.txt").weights() == {
        "Müller": 2.5,
        "O'Neil, Sean": 1,
        "Route 66": 1,
    }


@given(some.text(some.characters(categories=("L", "N", "P", "S", "Zs")), max_size=12))
@example("Вади Тегулу")
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path, whole = tmp_path_factory.getbasetemp() / "any.txt", f"name\tweight\nMiller\t1\n{text}\t2"
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        path.write_text(whole, encoding)
        assert read_text(path) == whole


@pytest.mark.parametrize(
    "text", ["a\t1\nb\t1,200", "a\t2,5\nb\t1.200", "a\t1\nb\tmany", "a\t1\nb\t-1"]
)
def test_a_doubtful_weight_names_its_line(tmp_path, text):
    (tmp_path / "l.txt").write_text(text)
    with pytest.raises(InputError, match=r"l\.txt:2: "):
        WordList(tmp_path / "l.txt")


def test_list_entries_stay_as_written():
    words = WordList(["Straße", "Łódź", "007", "=1+2", "Flat 2, 14"])
    assert [words.find(key)[0][0] for key in ("STRASSE", "LODZ", "007", "12", "FLAT214")] == list(
        words.weights()
    )


def test_a_formula_stays_text_in_a_table():
    assert [table_cell(x) for x in ("=A1", "@x", "a\tb\nc", "K")] == ["'=A1", "'@x", "a b c", "K"]


@pytest.mark.parametrize(
    "text",
    [
        "name,id\nAnna,17\nSteve,0",
        "id,name\n17,Anna\n0,Steve",
        "Staff\n\nID;Name;Count\n17;Anna;3\n0;Steve;0",
        "name\tid\nAnna\t17\nSteve\t0",
        "Name\nAnna\nSteve",
        "Anna;;\nSteve;;",
        '"Anna"\n"Steve"',
    ],
)
def test_no_other_column_is_taken_for_weights_or_entries(tmp_path, text):
    (tmp_path / "l.csv").write_text(text)
    assert read_list(tmp_path / "l.csv") == [("Anna", 1), ("Steve", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "Anna,17\nSteve,3",
        "Anna;2,5\nSteve\nZoe",
        "17,Anna\n3,Steve",
        "sku,colour\nA1,red",
        "id,sku\n17,A1",
        "code,name,weight\nA1,Anna,2",
        "17\tAnna\t2",
    ],
)
def test_columns_that_could_be_anything_are_refused(tmp_path, text):
    (tmp_path / "l.csv").write_text(text)
    with pytest.raises(InputError, match=r"l\.csv:1: it is ambiguous .* entry"):
        read_list(tmp_path / "l.csv")


def test_a_plain_list_may_have_commas_and_the_words_of_headings(tmp_path):
    entries = ["name", "Smith, Jo", "Word, Sean", "1,000 Islands", "Flat 2, 14", "code", "A,1"]
    (tmp_path / "l.txt").write_text("\n".join(entries).replace("A,1", '"A,1"'))
    assert read_list(tmp_path / "l.txt") == [(entry, 1) for entry in entries]


SHORT = """File type = "ooTextFile"
Object class = "TextGrid"

0
2
<exists>
2
"TextTier"
"bell"
0
2
1
0.5
"ding"
"IntervalTier"
"words"
0
2
3
0
5e-05
""
5e-05
1
"say ""3""! é"
1
2
"last\""""


@pytest.mark.parametrize("form", ["short", "TEXT", "SHORT_TEXT"])
def test_a_textgrid_is_read_to_its_last_interval(tmp_path, form):
    path = tmp_path / "x.TextGrid"
    path.write_text(SHORT, "utf-8")
    if form != "short":  # as Praat itself saves it
        pytest.importorskip("parselmouth").read(str(path)).save(str(path), form)
    intervals = labelled_intervals(tmp_path / "x.wav", "Words")
    assert intervals == [(0.00005, 1, 'say "3"! é'), (1, 2, "last")]


@pytest.mark.parametrize("text", [SHORT[:-8], SHORT.replace("\n3\n", "\n2\n"), "", "words"])
def test_a_textgrid_that_is_not_whole_is_refused(tmp_path, text):
    (tmp_path / "x.TextGrid").write_text(text, "utf-8")
    with pytest.raises(InputError, match="not a whole TextGrid"):
        labelled_intervals(tmp_path / "x.wav", "words")

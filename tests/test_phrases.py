"""From words to symbols: the phrase rules, on lattices made by hand."""

import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from lattices import CLEAR, decider_of, hear, lattice_of, rows_of
from spellplan import KnowledgeError
from spellplan.evaluation import Evaluation
from spellplan.inputs.manifest import Entry
from spellplan.language.layout import formatted
from spellplan.language.phrases import NamedPattern
from spellplan.phrases import engine
from spellplan.phrases.interpreter import Interpreter
from spellplan.phrases.phrasebook import phrase_warnings
from spellplan.rules.shell import KnowledgeEngine
from spellplan.views.phrase_trace import phrase_lines
from spellplan.views.records import result_record
from support import edited, with_settings

WORDINGS = {
    "kilo 7 bravo niner nought": "K 7 B 9 0",
    "M I double L E R": "M I L L E R",
    "triple 5 double bravo": "5 5 5 B B",
    "double U": "W",
    "double uniform": "U U",
    "double W": "W W",
    "double B as-in boy": "B B",
    "twenty 3": "2 3",
    "twenty, 3": "2 0 3",
    "twenty 0": "2 0 0",
    "nineteen sixty": "1 9 6 0",
    "nineteen O 5": "1 9 0 5",
    "4 hundred and 5": "4 0 5",
    "4 hundred 5": "4 0 5",
    "8 hundred": "8 0 0",
    "1 8 hundred 5 5 5": "1 8 0 0 5 5 5",
    "A hundred and twelve": "1 1 2",
    "nineteen hundred and eighty 4": "1 9 8 4",
    "2 thousand and 9": "2 0 0 9",
    "4 thousand 3 hundred and eighty 6": "4 3 8 6",
    "twenty 5 thousand": "2 5 0 0 0",
    "B as-in boy 4": "B 4",
    "B like bravo": "B",
    "D/B:3 as-in boy": "B",
    "3 as-in boy": "B",
    "B 4/for:2 boy": "B",
    "B 4/for:2 B": "B 4 B",
    "K 4/for:1 ?, 7": "K 7",
    "K as-in ? A O, 7": "K 7",
    "K as-in canada/?:1, 7": "K 7",
    "J at X dot com": "J @ X . C O M",
    "A dash 1 slash 2 underscore plus point": "A - 1 / 2 _ + .",
    "um 4 uh 2": "4 2",
    "hello my number-is 4 2 thank-you": "4 2",
    "my B number-is 4 2 thanks V ?": "4 2",
    "yes its 4 2": "4 2",
    "4 its 2": "4 2",
    "4 its/X:1 2": "4 X 2",
    "? ? ?, 4 2, ? ?": "4 2",
    "? 4 2": "? 4 2",
    "4 ? ? ? 2": "4 ? ? ? 2",
    "1 7, no sorry, 9": "1 9",
    "1 7 um i-mean 9": "1 9",
    "1 B as-in boy sorry D": "1 D",
    "1 twenty 3 sorry twenty 4": "1 2 4",
    "1 2 ? start-again 3 4": "3 4",
    "1 apple 2 double": "1 ? 2 ?",
    "1 for/4:1 2": "1 4 2",
    "no/O:1 K": "O K",
    "? ?": "",
}


@pytest.mark.parametrize("said", WORDINGS)
def test_a_wording(english, said):
    assert hear(english, said).text == WORDINGS[said]


@pytest.mark.parametrize(
    ("said", "options", "value"),
    [
        ("twenty , 3", {"pattern": r"\d{3}"}, "203"),
        ("4 2 eighty 1", {"pattern": r"\d{5}"}, ""),
        ("twenty, 3", {"pattern": r"\d{2}"}, "23"),
        ("double O 7", {"pattern": r"\d{3}"}, "007"),
        ("double O 7", {"vocabulary": "digits"}, "007"),
        ("oscar 7", {"pattern": r"\d\d"}, ""),
        ("V A C double U M", {"entries": ["vacuum"]}, "vacuum"),
        ("thirteen/thirty:1 4", {"pattern": r"\d\d"}, "34"),
        ("double/triple:3 5", {"pattern": r"\d{3}"}, "555"),
        ("K sorry 7", {"pattern": r"\d"}, "7"),
        ("K ? B start-again 7", {"pattern": r"\d"}, "7"),
        ("7 sorry 9", {"pattern": r"\d\d"}, ""),
        ("J 8/at:2 X dot com", {"pattern": "email"}, "j@x.com"),
        ("J O dot L E at X Y dot com", {}, "jo.le@xy.com"),
        ("capital J O upper-case L 7", {}, "JoL7"),
        ("lower-case A B", {}, "aB"),
        ("capital J at X dot org", {"pattern": "email"}, "J@x.org"),
        ("hello its 4 2 thanks", {"pattern": r"\d+"}, "42"),
        ("hello its ? ?", {"pattern": ".*"}, ""),
        ("i-want-to speak-to N A J", {"pattern": ".*"}, ""),
        ("yes", {"pattern": r"\w+"}, ""),
    ],
)
def test_a_constraint_chooses_among_meanings(english, said, options, value):
    assert hear(english, said, **options).value == value


@pytest.mark.parametrize(
    "question", [{"vocabulary": "yes-no"}, {"pattern": "yes|no"}, {"entries": ["yes", "no"]}]
)
def test_a_yes_or_no_question(english, question):
    for said, answer in {
        "yes please": "yes",
        "um no no": "no",
        "O/no:1": "no",
        "hotel/no:6": "",
        "?": "",
    }.items():
        result = hear(english, said, **question)
        assert (result.text, result.value) == (answer, answer)
        assert result.confidence > 0.9 or result.status == "no-match"


def test_speech_with_no_code_in_it_is_no_match(english):
    result = hear(english, "um thank-you")
    assert (result.status, result.text) == ("no-match", "")
    assert [word.became for word in result.words] == ["filler", "talk"]


def test_a_result_says_what_became_of_each_word(english):
    result = hear(english, "hello 1 sorry double 7 ? B/D:1")
    assert [(word.word, word.became, word.symbols, word.phrase) for word in result.words] == [
        ("hello", "talk", "", ""),
        ("one", "withdrawn", "", "SLIP"),
        ("sorry", "withdrawn", "", "SLIP"),
        ("double", "symbols", "7 7", "DOUBLE"),
        ("seven", "symbols", "7 7", "DOUBLE"),
        ("?", "unknown", "", ""),
        ("bee", "symbols", "B", ""),
    ]
    assert [symbol.word for symbol in result.symbols] == ["seven", "seven", "?", "bee"]
    assert all(a.start < a.end <= b.start for a, b in zip(result.symbols, result.symbols[1:]))
    assert (result.doubtful, result.confidence) == ((2, 3), 0)


def test_the_read_back_comes_from_the_knowledge(english):
    assert hear(english, "K niner hyphen capital B").read_back == "kilo nine dash capital bravo"
    renamed = edited(english, "words.kb", "word kilo ", "word kilogram ")
    assert hear(renamed, "K").read_back == "kilogram"


def test_an_example_is_evidence_for_its_letter(english):
    assert hear(english, "B/D:0.1").confidence < 0.6
    assert hear(english, "B/D:0.1 as-in boy").symbols[0].confidence > 0.98


def test_a_word_that_is_hardly_clearer_than_unknown_speech_is_doubted(english):
    clear, unclear = hear(english, "B/?:12"), hear(english, "B/?:6")
    assert clear.text == unclear.text == "B"
    assert unclear.confidence < 0.96 < clear.confidence


def test_only_words_that_can_count_are_listened_for(english):
    plain = Interpreter(english, words="plain").words
    assert sorted(plain) == sorted(name for name, word in english.words.items() if word.plain)
    digits = set(Interpreter(english, "digits").words)
    assert digits >= {"oh", "sixty", "double", "sorry", "um"}
    assert digits.isdisjoint(["bee", "oscar", "boy", "as-in", "dash", "capital", "com"])


def test_the_trace_is_the_record_of_the_firings(english):
    result = hear(english, "twenty 3", trace=True)
    chosen = [firing for firing in result.firings if firing.chosen]
    assert [firing.rule for firing in chosen] == ["COMPOUND", "NUMBER"]
    assert "TWENTY" in [firing.rule for firing in result.firings]
    line = english.files["phrases.kb"].split("\n")[chosen[0].place.line - 1]
    assert line.startswith("phrase COMPOUND")
    assert "matched   twenty 0.00-0.40, three 0.40-0.80" in "\n".join(phrase_lines(result))
    record = json.loads(json.dumps(result_record("-", result, trace=True)))
    assert [(x["rule"], x["symbol"]) for x in record["trace"] if x["chosen"]] == [
        ("COMPOUND", 1),
        ("NUMBER", 1),
    ]


def test_rules_are_in_control(english):
    without = edited(english, "phrases.kb", "phrase TRIPLE", "# ")
    assert hear(without, "triple/?:5 7").text == "? 7"
    mine = edited(english, "phrases.kb", "", "phrase BOTH = LETTER x and LETTER y -> x + y\n")
    assert hear(mine, "A and B").text == "A + B"


def test_stock_experta_fires_the_same(english, monkeypatch):
    said = "D/B:1 4/for:1 boy/?:2 double 7/eleven:2 sorry 4 hundred and twenty 3"
    lean = hear(english, said, trace=True).firings
    monkeypatch.setitem(engine._IDLE, english, [engine.PhraseEngine(english, KnowledgeEngine)])
    assert hear(english, said, trace=True).firings == lean
    assert len(lean) > 10


def test_an_interpreter_can_be_shared_and_pickled(english):
    interpreter = Interpreter(english, pattern=".+")
    lattices = [lattice_of(english, rows_of(english, said)) for said in WORDINGS]

    def decide(lattice, interpreter=interpreter):
        decider = interpreter.start(trace=True)
        decider.add(lattice)
        return (result := decider.result()), result.firings

    alone = list(map(decide, lattices))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(decide, lattices)) == alone
    assert decide(lattices[1], pickle.loads(pickle.dumps(interpreter))) == alone[1]


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("phrase A = double SYMBOL x -> y", 31, "no condition has the variable y"),
        ("phrase A = double SYMBOL x", 27, "expected '->'"),
        ("phrase A = x -> x", 12, "expected a word or a kind"),
        ("phrase A = and? -> FILLER", 17, "cannot be left out"),
        ("phrase A = DIGIT? x and -> x", 19, "cannot have a variable"),
        ("phrase A = and -> cost 1", 19, "expected a symbol"),
        ("phrase A = and -> 1 within -5", 28, "whole number"),
        ("phrase A = " + "(no|yes) " * 7 + "-> 1", 75, "limit of 64"),
        ("phrase A = no | yes -> 1", 15, "brackets"),
        ("phrase DOUBLE = and -> 1", 1, "duplicate"),
        (r"pattern mine := \d+", 17, "double quotes"),
        ('pattern mine := "(A"', 17, "cannot be read"),
    ],
)
def test_a_faulty_line_is_named(english, line, column, message):
    with pytest.raises(KnowledgeError, match=f"zz.kb:2:{column}: .*{message}"):
        english.with_files({"zz.kb": f"\n{line}\n"})


def test_a_rule_that_cannot_count_is_warned_of_and_one_that_feeds_itself_is_stopped(english):
    assert not list(phrase_warnings(english))
    broken = edited(english, "zz.kb", "", "phrase A = dubble DIGIT x -> TWICE x &\n")
    assert [fault.message for fault in phrase_warnings(broken)] == [
        "there is no word or kind dubble; did you mean double?",
        "no word stands for the symbol &",
        "no phrase makes symbols of a TWICE",
    ]
    for rule in ("CODE x -> x x", "CODE x -> x gain 1"):
        result = hear(edited(english, "zz.kb", "", f"phrase A = {rule}\n"), "7", trace=True)
        assert 1 < len(result.firings) < 100


def test_the_layout_leaves_a_pattern_alone(english):
    laid_out = english.with_files({"patterns.kb": formatted(english.files["patterns.kb"])})
    before, after = ([x.expression for x in k.all(NamedPattern)] for k in (english, laid_out))
    assert before == after


def streamed(knowledge, said):
    """Each word comes in a stretch of its own. Returns the changes, and the decider."""
    decider, changes = Interpreter(knowledge).start(), []
    for row in rows_of(knowledge, said):
        decider.add(lattice_of(knowledge, [row]))
        changes.append(decider.settle(row[1]))
    return [*changes, decider.settle(None)], decider


def test_a_stream_waits_for_the_rest_of_a_phrase_and_takes_a_slip_back(english):
    changes, _ = streamed(english, "double 7 twenty 3 K sorry B start-again sixty")
    assert [tuple("".join(s.symbol for s in side) for side in change) for change in changes] == [
        *(("", ""), ("", "77"), ("", ""), ("", "23"), ("", "K"), ("K", ""), ("", "B")),
        *(("7723B", ""), ("", ""), ("", "60")),
    ]


without_rejection = cache(partial(with_settings, talk_rate=0))
SOME_WORDS = ["7", "B/D:1", "4/for:1", "boy", "double", "twenty", "hundred", "and", ","]
SOME_WORDS += ["sorry", "start-again", "um", "its/X:1", "?", "as-in"]


@settings(max_examples=100)
@given(some.lists(some.sampled_from(SOME_WORDS), max_size=9).map(" ".join))
def test_a_stream_comes_to_the_text_of_the_whole(english, said):
    english = without_rejection(english)  # talk is rejected only in the final result
    changes, decider = streamed(english, said)
    given = []
    for withdrawn, added in changes:
        assert given[len(given) - len(withdrawn) :] == list(withdrawn)
        given[len(given) - len(withdrawn) :] = added
    assert " ".join(symbol.symbol for symbol in given) == decider.result().text
    assert decider.result().text == hear(english, said).text


@pytest.mark.parametrize(
    ("said", "options", "complete", "can_go_on"),
    [
        ("1 2", {"pattern": r"\d{3}"}, False, True),
        ("1 2 3", {"pattern": r"\d{3}"}, True, False),
        ("1 twenty", {"pattern": r"\d{3}"}, True, True),
        ("1 2 3 4 5", {"pattern": "us-zip"}, True, True),
        ("A N N", {"entries": ["Ann", "Anna"]}, True, True),
        ("A N N A", {"entries": ["Ann", "Anna"]}, True, False),
        ("yes", {"vocabulary": "yes-no"}, True, False),
        ("1 2", {}, True, True),
        ("um", {}, False, True),
    ],
)
def test_whether_a_code_is_complete(english, said, options, complete, can_go_on):
    outlook = decider_of(english, said, **options).outlook()
    assert (outlook.speech, outlook.complete, outlook.can_go_on) == (True, complete, can_go_on)


def test_a_phrase_does_not_jump_over_a_clear_word_or_a_long_pause(english):
    assert hear(english, "double, , , , 7").text == "? 7"
    rows = [(0, 400, {"double": CLEAR}), (400, 800, {"?": CLEAR}), (800, 1200, {"seven": CLEAR})]
    assert not hear(english, rows, trace=True).firings


def test_speech_that_could_be_anything_fires_a_bounded_number_of_rules(english):
    def firings(count):
        chance = random.Random(0)
        spans = [(200 * n, 200 * (n + length)) for n in range(count) for length in (1, 2)]
        rows = [
            (a, b, {x: (b - a) / 40 + chance.random() for x in english.labels}) for a, b in spans
        ]
        return len(hear(english, rows, pattern=".*", trace=True).firings)

    assert 100 < firings(16) < 1000


@pytest.mark.parametrize(
    ("transcript", "said", "errors"),
    [
        ("7 [sixty] 4", "7 sixty 4", 0),
        ("4 [hundred] [and] 5", "4 hundred and 5", 0),
        ("[double] Z", "double Z", 0),
        ("7 [sixty] 4", "7 fifty 4", 1),
        ("K - 7 . B", "K dash 7 dot B", 0),
        ("K-7-B.", "K 7 B", 0),
        ("j@x.com", "J at X dot com", 0),
        ("MIKE seven", "M I K E 7", 0),
    ],
)
def test_evaluation_knows_signs_and_what_a_word_means(english, transcript, said, errors):
    evaluation = Evaluation(english)
    evaluation.add(Entry("a.wav", transcript, "", "m.tsv:2"), hear(english, said))
    assert evaluation.total.errors == errors

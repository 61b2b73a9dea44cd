"""explain, the trace, and blame for errors."""

import json
import re

import numpy as np
import pytest
import reasons
from small import small_knowledge
from spellplan import Recognizer
from spellplan.evaluation import Evaluation
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import Entry, read_manifest
from spellplan.language.knowledge import load_knowledge
from spellplan.outputs import write_knowledge
from spellplan.views.explanations import explanation_lines, explanation_record
from spellplan.views.trace import trace_lines
from spellplan.workbench.blame import blame, most_blamed
from spellplan.workbench.explanation import Explainer
from support import AUDIO, DATA, FROZEN, RATE, edited, needs_data, quiet

E3GPCB = AUDIO / "e3gpcb.wav"


@pytest.fixture(scope="module")
def small():
    return small_knowledge()


@pytest.fixture(scope="module")
def samples():
    return read_audio(E3GPCB)


@pytest.fixture(scope="module")
def explainer(small, samples):
    return Explainer(Recognizer(small), samples)


def check_sums(parts, total):
    assert sum(part.value for part in parts) == pytest.approx(total, abs=2e-3)
    for part in parts:
        if part.parts:
            check_sums(part.parts, part.value)


def with_phrase(knowledge, rule):
    settings = "key-beam := 8", "partner-beam := 8", "longest-pause := 900"
    lines = f"phrase TWICE = {rule}", *(f"setting {setting}" for setting in settings)
    return edited(knowledge, "words.kb", "", "\n".join(lines))


def text_of(explanation, everything=False):
    return " ".join(" ".join(explanation_lines(explanation, everything)).split())


@pytest.mark.parametrize("name", ["small", "frozen", "english", "paper"])
def test_reasons_add_up_to_the_scores_that_decided(name, small, samples):
    knowledge = small if name == "small" else load_knowledge(FROZEN if name == "frozen" else name)
    explainer = Explainer(Recognizer(knowledge), samples)
    lattice, compared = explainer.result.lattice, 0
    for position, symbol in enumerate(explainer.result.symbols, 1):
        row = lattice.scores[lattice.spans.index(symbol.syllable.span)]
        scores = dict(zip(lattice.labels, row))
        rivals = sorted((x for x in scores if x != symbol.word), key=scores.get, reverse=True)
        for rival in {*rivals[:3], *rivals[::40], "?"} - {symbol.word}:
            if scores[rival] > -np.inf:
                found = explainer.at(position, f"[{rival}]", opened=position == 1)
                assert found.margin == pytest.approx(scores[symbol.word] - scores[rival], abs=1e-3)
                check_sums(found.contributions, found.margin)
                json.dumps(explanation_record(found), allow_nan=False)
                compared += 1
    assert compared > 15


@pytest.mark.parametrize("rival", ["dee", "ee", "both", "vee"])
def test_competing_features_add_up(small, samples, rival):
    """The rival has another place, none, or two."""
    knowledge = edited(small, "words.kb", ":= labial alveolar", ":= one of labial alveolar")
    more = "phone bd := voiced-stop labial alveolar\nword both := bd iy -> Z\n"
    explainer = Explainer(Recognizer(edited(knowledge, "words.kb", "", more)), samples)
    lattice, found = explainer.result.lattice, explainer.at(6, f"[{rival}]")
    scores = dict(zip(lattice.labels, lattice.scores[lattice.spans.index(found.candidate.span)]))
    check_sums(found.contributions, scores["bee"] - scores[rival])
    assert ("less the mean of the rules for place" in text_of(found, True)) == (rival != "dee")


def test_only_what_differs_is_listed(explainer):
    found = explainer.at(6, "D")
    assert re.fullmatch(
        r'B, not D, by \d\.\d\. Both are a voiced stop and the vowel of "bee"\.'
        r" They differ in place\.",
        found.headline,
    )
    assert {part.text for part in found.contributions} == {
        "the stop is labial",
        "the stop is not alveolar",
    }
    assert all(part.value > 0 for part in found.contributions)
    assert re.search(
        r"burst.highness is low \(-?[\d.]+ dB\): no cavity lies in front", text_of(found)
    )


def test_plus_favours_the_first_whoever_owns_the_clause(explainer):
    parts = {x.name: x for x in explainer.at(4, "B").contributions}
    assert parts.keys() == {"segmenter", "aspirated", "unaspirated"}  # both are labial
    assert parts["unaspirated"].value > 0 and parts["unaspirated"].degree < 0.5
    assert "but unaspirated expects otherwise" in text_of(explainer.at(4, "B"))
    assert re.fullmatch(
        r"segmenter: a voiceless stop fits the first \d+ ms better than a voiced stop",
        parts["segmenter"].text,
    )


def test_the_segmenter_is_opened_in_a_later_window(small, samples):
    explainer = Explainer(Recognizer(small), np.tile(samples, 8))
    assert len(explainer.result.windows) > 2
    for position in (4, 22, 46):
        found = explainer.at(position, "C", opened=True)
        stretch = next(part for part in found.contributions if part.kind == "segmenter")
        assert {part.kind for part in stretch.parts} == {"phase"}
        assert 1000 * found.start - 100 <= stretch.times[0] < stretch.times[1] < 1000 * found.end
        check_sums(found.contributions, found.margin)


def test_a_word_that_was_no_live_rival_is_said_to_be_unjudged(explainer):
    assert not explainer.at(6, "D").notes
    (note,) = explainer.at(6, "baby").notes
    assert "too far behind to be a live rival" in note and "labial" in note
    assert explainer.at(2, "three").headline.startswith("3 as [v r iy], not 3 as [t r iy]")


def test_no_note_denies_a_rule_that_fired(recognizer, samples):
    explainer, misplaced_count = Explainer(recognizer, samples), 0
    for position, symbol in enumerate(explainer.result.symbols, 1):
        fired_rules = {firing.rule for firing in symbol.syllable.firings}
        labels = {word.said.label for word in explainer.hearing.ranked(symbol.syllable)}
        for label in sorted(labels - {symbol.word}):
            notes = " ".join(explainer.at(position, f"[{label}]").notes)
            for features in re.findall(
                r"(?:no rule judged|No rule fired to judge) (.*?), in", notes
            ):
                assert fired_rules.isdisjoint(re.findall(r"[\w-]+", features)), notes
            misplaced_count += "fired, but not on" in notes
    assert misplaced_count


def test_a_feature_that_only_the_detector_judged_is_not_called_unjudged(english, speech):
    text = re.sub(r"(?m)^(labial|alveolar) :=.*\n( .*\n)+", "", english.files["features.kb"])
    explainer = Explainer(Recognizer(english.with_files({"features.kb": text})), speech)
    assert explainer.at(3, "D").notes == ("Only the detector judged labial and alveolar.",)


def test_each_rival_names_the_word_that_it_explains(recognizer, speech):
    """The first rival is the default, also in a gap where `?` scores most."""
    noise = np.random.default_rng(0).normal(0, speech.std(), RATE).astype(np.float32)
    samples = np.concatenate((speech, noise, read_audio(AUDIO / "digits.flac"), quiet(1)))
    explainer, gap_count = Explainer(recognizer, samples), 0
    for time_s in np.linspace(0, explainer.result.duration, 60):
        default = explainer.time(time_s)
        is_gap = default.verdict.startswith("No symbol")
        gap_count += is_gap and "?" in dict(default.rivals)
        for index, (name, _) in enumerate(default.rivals):
            found = explainer.time(time_s, name) if index else default
            symbols = (found.symbol if is_gap else found.versus).split()
            words = found.words if is_gap else found.versus_words
            assert name.strip("[]") in (*symbols, *words), (time_s, name, found.headline)
    assert gap_count


def test_clauses_that_two_words_share_are_left_out(samples):
    frozen = load_knowledge(FROZEN)
    twins = edited(frozen, "twins.kb", "", "B :=\n 9 short D\n 1 high ZR\nD :=\n 9 short D\n")
    found = Explainer(Recognizer(twins), samples).at(6, "D").contributions
    (own,) = (part for part in found if part.place.file == "twins.kb")
    assert [part.text for part in own.parts] == ["high ZR"]


def test_a_word_that_a_phrase_used_is_explained_and_traced(small, samples):
    phrased = edited(small, "words.kb", " -> C\n", "\n")
    phrased = with_phrase(phrased, "cee SYMBOL x except ee -> x x gain 1")
    explainer = Explainer(Recognizer(phrased), samples)
    assert explainer.result.text == "E 3 G P B B"
    found = explainer.time(explainer.result.words[4].start + 0.1)
    assert (found.symbol, found.margin > 0) == ("cee", True)
    assert re.search(
        r'"cee" is part of the phrase TWICE \(words.kb:\d+\).* gave B B', found.verdict
    )
    assert explainer.at(5).words == explainer.at(6).words == ("bee",)
    lines = list(trace_lines(explainer.result, phrased, False))
    headings = [line.partition(",")[0] for line in lines if line[:1].isalpha()]
    assert headings[4:6] == ["part of TWICE: cee", "symbol 5: B"]
    assert "phrases" in headings and "symbol 6: B" not in headings


def test_unknown_speech_and_a_doubtful_symbol_are_told_apart(small, samples, speech):
    unknown = Explainer(Recognizer(small), speech)
    found = unknown.at(unknown.result.text.split().index("?") + 1)
    assert found.headline.startswith("Unknown speech, not") and found.margin > 0
    doubtful = Explainer(Recognizer(small, min_confidence=0.99999), samples).at(6)
    assert "is below the minimum of 0.99999" in doubtful.verdict
    assert (doubtful.symbol, doubtful.margin > 0) == ("B", True)


def test_every_moment_has_an_explanation(small, samples):
    explainer = Explainer(Recognizer(small), np.concatenate([samples, quiet(1)]))
    for moment in np.linspace(0, explainer.result.duration, 40):
        found = explainer.time(moment)
        check_sums(found.contributions, found.margin)
    assert found.verdict.startswith("No symbol at") and "trails a pause" in found.headline


def test_a_constraint_that_overrules_is_named(small, samples):
    found = Explainer(Recognizer(small, pattern="E3GPCD"), samples).at(6, "B")
    assert found.headline.startswith("D trails B") and "The pattern, list" in found.verdict


def test_the_command(cli, small, tmp_path):
    knowledge = edited(small, "plan.kb", "LDD + LPK", "LOWP * LPK and not D is long")
    knowledge = edited(knowledge, "features.kb", "3 low burst.highness", "3 low F2.onset | long D")
    write_knowledge(knowledge.contents, tmp_path / "small")

    def explain(*arguments, status=0):
        return cli("explain", E3GPCB, "--knowledge", "small", *arguments, status=status)

    record = json.loads(explain("--at", 4, "--versus", "t", "--json").stdout)
    assert (record["symbol"], record["versus"], record["words"]) == ("P", "T", ["pee"])
    assert sum(x["value"] for x in record["contributions"]) == pytest.approx(record["margin"])
    clauses = {x["text"]: x for reason in record["contributions"] for x in reason["parts"]}
    either = clauses["low F2.onset | long D"]
    assert (either["term"], either["unit"], either["membership"]) == ("long D", "ms", 1)
    assert either["comment"] == "no cavity lies in front of the lips"
    file, line = either["source"].split(":")
    assert either["text"] in knowledge.files[file].split("\n")[int(line) - 1]
    assert "missing LOWP and the absence of long D" in explain("--at", 4, "--all").stdout
    assert "gave 6" in explain("--at", 7, status=2).stderr
    assert "P itself" in explain("--at", 4, "--versus", "p", status=2).stderr
    assert "did you mean baby?" in explain("--at", 4, "--versus", "babby", status=2).stderr
    assert "not in the vocab" in explain("--at=4", "--versus=K", "--vocabulary=PT", status=2).stderr


def test_the_trace_ends_in_the_features_and_the_word(small, explainer):
    last = "\n".join(trace_lines(explainer.result, small, False)).partition("symbol 6")[2]
    *_, labial, _, _, _, word, decided = last.partition("\n\n")[0].split("\n")
    for line, start in ((labial, "labial :="), (word, "word bee ")):
        file, number = line.split()[-1].split(":")
        assert small.files[file].split("\n")[int(number) - 1].startswith(start)
    assert re.search(r"labial +0\.\d\d  of the onset", labial)
    assert decided.startswith("  decided B")


def test_the_trace_has_every_firing_of_every_syllable(cli, small, tmp_path):
    write_knowledge(
        edited(small, "words.kb", "doubt-margin := 8", "doubt-margin := 99").files, tmp_path / "k"
    )
    text = cli("run", "--trace", "--knowledge", "k", E3GPCB).stdout
    record = json.loads(cli("run", "--trace", "--json", "--knowledge", "k", E3GPCB).stdout)
    assert " syllable 2 of 2, " in text
    numbered = re.findall(r"(?m)^ *(\d+)  .* (\S+:\d+)$", text)
    assert numbered == [(str(x["number"]), x["source"]) for x in record["trace"]]


def blames(knowledge, samples, said, **options):
    explainer = Explainer(Recognizer(knowledge, **options), samples)
    pairs = Evaluation(knowledge).add(Entry(E3GPCB, said, "", "test"), explainer.result)
    return blame(explainer, pairs)


def test_a_clause_is_blamed_but_never_one_that_cancels(small, samples):
    shared = "    30 high F2.onset | not high F2.onset\n"
    wrong = edited(small, "features.kb", "    prior -0.2\n", shared + "    12 not long D\n")
    wrong = edited(wrong, "features.kb", "    3 low b", shared + "    3 low b")
    wrong = edited(wrong, "sets.kb", "high 1830 2730..", "high 0 1..")
    found = blames(wrong, samples, "E3GPCB")[-1:]
    assert [(x.pair.said, x.explanation.symbol, x.explanation.versus) for x in found] == [
        ("B", "D", "B")
    ]
    ((cause, count),) = most_blamed(found)
    assert (cause.name, cause.clause.text, count) == ("the rule for alveolar", "not long D", 1)


@pytest.mark.parametrize(
    ("said", "options", "cause", "moment"),
    [
        ("E 3 G P K B", {}, "the segmenter", 2.6),
        ("E 3 G P B", {}, "the segmenter", 2.6),
        ("E 3 G P C B K", {}, "the segmenter", 3.9),
        ("E 3 G P C B", {"min_confidence": 0.99999}, "--min-confidence", 3.1),
        ("E 3 G P C B", {"pattern": "E3GPCD"}, "the pattern, list or checksum", 3.1),
        ("E 3 G P C B", {"vocabulary": "E3GPCD"}, "the vocabulary", 3.1),
    ],
)
def test_what_else_can_be_to_blame(small, samples, said, options, cause, moment):
    *_, found = blames(small, np.concatenate([samples, quiet(1)]), said, **options)
    assert found.cause.name == cause
    assert abs((found.start + found.end) / 2 - moment) < 0.7


def test_a_rule_is_blamed_for_a_deletion(small, samples):
    deaf = edited(
        small, "more.kb", "", "".join(f"{x} := when sibilant\n prior -99\n" for x in "C3VGPTKBDE?")
    )
    deaf = edited(deaf, "more.kb", "C := when sibilant", "C :=")
    (found,) = blames(deaf, samples, "E3GPCB", words="plain")
    assert (found.pair.heard, found.cause.name) == (None, "a relation of C")
    assert (found.explanation.symbol, found.explanation.versus) == ("", "C")
    assert found.start < 2.6 < found.end


def test_a_phrase_that_swallows_a_symbol_is_blamed(small, samples):
    (found,) = blames(with_phrase(small, "pee cee -> P gain 1"), samples, "E3GPCB")
    assert (found.pair.said, found.cause.name) == ("C", "the phrase TWICE")
    assert found.start < 2.6 < found.end and found.explanation.words == ("cee",)


def test_sizes_count_what_is_printed(explainer):
    size = reasons.size_of(explainer.at(6, "D"))
    assert (size.reasons, size.clauses, size.covered) == (2, 4, 100)


@needs_data
def test_explanations_are_short_and_cover_the_margin(recognizer):
    entries = read_manifest(DATA / "an4" / "dev.tsv")[::6]
    median = reasons.Size(*np.median(list(reasons.sizes(recognizer, entries)), axis=0))
    assert median.reasons <= 5 and median.clauses <= 40
    assert median.covered >= 80 and median.covered_by_five >= 80

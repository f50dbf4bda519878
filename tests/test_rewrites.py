"""The rules alone: the first rewrite that they propose, before any model checks it."""

import random
import re
from importlib.resources import files
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unbarb import Policy
from unbarb_neutralizer import rewriters
from unbarb_neutralizer.languages.en.critic import Critique
from unbarb_neutralizer.matching.draft import Draft
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.rulebook import Rulebook, _built_in
from unbarb_neutralizer.rewriters.cut import cut, sentences_of
from unbarb_neutralizer.rewriters.fallback import with_masks
from unbarb_neutralizer.screening import offending_spans, verdicts
from unbarb_shared.text import Token

RULEBOOK = Rulebook(Policy())
RULES = files("unbarb_neutralizer.languages.en.rules")
PADDING = ["lamp", "the", "to", ".", "really", "myself", "zzz"]


def rewrites(text, **policy):
    return list(rewriters.rewrites(Reading(text, RULEBOOK), Policy(**policy)))


def first(text, **policy):
    return next((rewrite.output for rewrite in rewrites(text, **policy)), None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # Swearing about things.
        ("The boiler is fucked again", "The boiler is wrecked again"),
        ("They piss off the neighbours", "They annoy the neighbours"),
        ("Shit shit shit, I left it on", "Oh no, I left it on"),
        ("It leaks like a motherfucker.", "It leaks like crazy."),
        # Intensifiers go, and the sentence is mended.
        ("That is a fucking awful idea.", "That is an awful idea."),
        ("An effing disgrace", "A disgrace"),
        ("It took a damn hour", "It took an hour"),
        ("a fucking unique view", "a unique view"),
        ("He is a fucking FBI agent", "He is an FBI agent"),
        ("Fucking brilliant work.", "Brilliant work."),
        ("It was **fucking** cold", "It was cold"),
        ("What the hell is this?", "What in the world is this?"),
        ("I'm tired as fuck.", "I'm tired as can be."),
        ("one big-ass candle", "one big candle"),
        ("You scared the shit out of me", "You scared the life out of me"),
        # Name-calling goes with its comma.
        ("Read the docs, you stupid fucking moron.", "Read the docs."),
        ("Idiot, the file is right there.", "The file is right there."),
        ("Listen, asshole, it works.", "Listen, it works."),
        ("It works. Dumbass. Try again.", "It works. Try again."),
        ("Try again\nyou idiot\nand tell me", "Try again\n\nand tell me"),
        # Idioms are mapped whole, in the same form.
        ("That was a hell of an evening", "That was a heck of an evening"),
        ("We damn sure will try", "We sure will try"),
        ("He did it to piss Aunt Bea off", "He did it to tick Aunt Bea off"),
        ("Wtf didn't expect snow", "What on earth, didn't expect snow"),
        ("Get yer arses home", "Get yourselves home"),
        ("Damn straight. We won.", "Absolutely. We won."),
        ("Cut the crap and send the invoice", "Cut the nonsense and send the invoice"),
        ("The warranty isn't worth shit", "The warranty isn't worth much"),
        ("Delays annoy tf out of me", "Delays annoy the heck out of me"),
        ("I'm so fucked off with this bank", "I'm so annoyed with this bank"),
        ("She doesn't give a shit.", "She doesn't care at all."),
        ("I don't give a damn what he says", "I don't care at all what he says"),
        ("Wtf. Who did that?", "What on earth. Who did that?"),
        ("Nobody gave a flying fuck", "Nobody cared"),
        ("They fucked up the launch", "They messed up the launch"),
        ("Stop fucking with my settings", "Stop messing with my settings"),
        ("You don't know shit about it", "You don't know anything about it"),
        ("It's a pain in the ass", "It's a pain in the neck"),
        ("That really pisses me off", "That really annoys me"),
        ("HOLY SHIT THAT WAS CLOSE", "OH MY GOD THAT WAS CLOSE"),
        ("Come the fuck on, bus", "Come on, bus"),
        ("Exams make me give no fucks", "Exams make me not care"),
        ("That shortcut will bite the team in the ass", "That shortcut will bite the team"),
        ("My boss always on my ass about forms", "My boss always on my case about forms"),
        ("The airline fucked us again", "The airline failed us again"),
        ("The ferry plan is p fucked", "The ferry plan is p messed up"),
        ("Shit bout to get loud", "It's bout to get loud"),
        ("We don't have shit else to read", "We don't have anything else to read"),
        ("The rain turned it to shit", "The rain turned it into a mess"),
        ("They bitch and moan about parking", "They moan about parking"),
        ("They treat us like idiots", "They treat us with contempt"),
        ("Go and kick ass at the audition", "Go and do great at the audition"),
        ("The firmware is hopelessly fucked", "The firmware is hopelessly broken"),
        ("I think shit is fine now", "I think it is fine now"),
        ("That shit is fine now", "That stuff is fine now"),
        ("Fuck this homework", "Forget this homework"),
        ("They treat the crew like shit", "They treat the crew like dirt"),
        ("What the fuck is wrong with it?", "What is wrong with it?"),
        # "Your ass" is a pronoun, and its verb agrees.
        ("I swear your ass lives at the gym", "I swear you live at the gym"),
        ("Your ass always misses the train", "You always miss the train"),
        ("My dumb ass forgets the keys", "I forget the keys"),
        ("My ass needs a nap", "I need a nap"),
        ("I told her ass to bring a coat", "I told her to bring a coat"),
        ("I'm taking my ass to bed", "I'm taking myself to bed"),
        # One word, many jobs.
        ("It is a real shit situation", "It is a real terrible situation"),
        ("It was an idiot decision", "It was a senseless decision"),
        ("Night shifts make me stupid", "Night shifts make me less sharp"),
        ("The new rule is stupid.", "The new rule makes no sense."),
        ("Stairs are a bitch xx", "Stairs are a pain xx"),
        ("The food was shit.", "The food was terrible."),
        ("It was a shit game", "It was a terrible game"),
        ("Pack your shit", "Pack your stuff"),
        ("He's not an asshole.", "He's not rude."),
        ("These idiots voted twice", "These people voted twice"),
        ("That idiot's car is red", "That person's car is red"),
        ("That is bull shit", "That is nonsense"),
        ("He is full of shit.", "He is full of it."),
        ("I can't even find shit in here", "I can't even find anything in here"),
        ("The printer is being a bitch today", "The printer is being difficult today"),
        ("Damn you were quick", "Man, you were quick"),
        ("He's an idiot who means well", "He's someone who means well"),
        ("i suck so bad", "i am really bad"),
        ("You are an idiot.", "You are misguided."),
        # Disguises are seen through, and everything else stays as it was.
        ("f u c k this queue", "to heck with this queue"),
        ("this is sh!t!", "this is terrible!"),
        ("what a ｆｕｃｋｉｎｇ mess", "what a mess"),
        ("Nice 😀 &amp; so f*cking fast", "Nice 😀 &amp; so fast"),
        ("@shit_head the damn link is http://x.co/shit", "@shit_head the link is http://x.co/shit"),
        ("Run `rm shit` in the damn shell", "Run `rm shit` in the shell"),
        ("See a.org/best-damn-pie for the damn pie", "See a.org/best-damn-pie for the pie"),
        ("Ask Dick about the damn key", "Ask Dick about the key"),
        ("Great game #fuckyeah #win", "Great game #win"),
        ("The damn vote is today #losers #vote", "The vote is today #vote"),
        ("The damn vote is today #MayorIsALiar", "The vote is today"),
        ("The damn vote is today #zorvikmoron", "The vote is today"),
        ("A damn good gig #punk #oxymoron", "A good gig #punk #oxymoron"),
    ],
)
def test_rewrite(text, expected):
    assert first(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Shital sent the notes",
        "The assessment is due Friday",
        "The duck sat on the dock",
        "Kung-Fu class at six",
        "Scunthorpe won at Cockermouth",
        "Ms FUKUHARA will call",
        "I am gay and proud",
        "A pussy cat chased the blue tits",
        "She graduated summa cum laude",
    ],
)
def test_innocent_text_has_no_rewrite(text):
    assert first(text) is None


@pytest.mark.parametrize("text", ["idiot", "idiot ", "Fuck you!", "@sam you dumbass lol"])
def test_nothing_but_abuse_has_no_substitute(text):
    assert first(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "Why did you shit the sofa",
        "Go and wave your ass",
        "He posted his ass online",
        "He's fucking another woman",
        "I'll fuck you up",
        "fuck you and your whole family",
        "you stupid cunt, nobody wants you here",
        "You can't fix stupid",
        "Liking that band makes you stupid",
        "They queue like idiots",
        "She made that hill her bitch",
        "The word 'fucking' is rude",
    ],
)
def test_a_word_whose_sense_no_rule_can_keep_withholds_the_post(text):
    assert verdicts(Reading(text, RULEBOOK))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It was a frak day", "It was a terrible day"),
        ("I have to frak the dishes", "I have to wash the dishes"),
        ("She is the frak of", None),
    ],
)
def test_a_guess_takes_the_choice_that_reads_naturally_or_none(text, expected):
    policy = Policy(rules=["frak ~> terrible | wash"])
    rewrites = Reading(text, Rulebook(policy)).strong_changes
    said = [text.replace("frak", change.rule.choices[0]) for change in rewrites]
    assert said == [expected] * bool(expected)


def test_no_built_in_rule_is_hidden_by_earlier_ones(monkeypatch):
    rng, hidden = random.Random(0), []
    parser, passes = _built_in()

    def fires(rule, name):
        words = [rng.choice(sorted(s.words)) if s.wanted else None for s in rule.slots]
        words = [word or rng.choice(PADDING) for word in [None, *words, None]]
        draft = Draft([Token(0, 0, word, "word") for word in words])
        draft.apply([passes[name]] if name == "unlisted" else [*RULEBOOK.strong, RULEBOOK.mild])
        return any(change.rule.slots == rule.slots for change in draft._changes)

    monkeypatch.setattr(
        "unbarb_neutralizer.matching.draft.natural",
        lambda _, choices, __: choices * rng.randint(0, 1),
    )
    for name in passes:
        for line in (RULES / f"{name}.rules").read_text().splitlines():
            if re.match(r"[^#].*[=~]>", line):
                rules = list(parser.rules(line, name))
                if not any(fires(rng.choice(rules), name) for _ in range(200)):
                    hidden.append(line)
    assert not hidden, "\n".join(hidden)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("idiot", "*****"),
        ("idiot ", "***** "),
        ("you dumbass", "you *******"),
        ("what a xbitch", "what a ******"),
        ("shitshitshit", "************"),
        ("Who gives a shit?", "Who gives a ****?"),
    ],
)
def test_mask_hides_the_rude_words_alone(text, masked):
    assert first(text, mode="mask") == masked


def test_a_partial_mask_hides_one_letter():
    assert first("shit", mode="mask", mask="partial") == "sh*t"


def test_remove_drops_the_rude_words_and_mends_the_gaps():
    assert first("What a shitty idea, moron.", mode="remove") == "What an idea."


def test_a_word_that_no_rule_lists_is_dropped_where_the_sentence_allows():
    assert first("Read the manual, you absolute wazzock.") == "Read the manual."
    assert first("You are a wazzock.") is None


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("you are a fucking ugly troll and a loser", "abusive"),
        ("Shut the fuck up, you worthless cow", "abusive"),
        ("He is a famous idiot from Leeds and a dumb liar", "abusive"),
        ("This update is fucking slow", None),
        ("What the hell happened to the menu?", None),
    ],
)
def test_the_critic_sees_what_a_rewrite_leaves(text, fault):
    found = Critique(text, rewrites(text)[0].edits)
    assert getattr(found, fault) > 0.4 if fault else max(found.abusive, found.broken) < 0.1


@pytest.mark.parametrize(
    ("text", "is_masked"),
    [
        ("Those bastards closed the lane", False),
        ("A bunch of greedy pricks run it", False),
        ("She is a bitch and a half", False),
        ("That bolt was a bastard", True),
        ("I am such a dumbass", True),
    ],
)
def test_a_mask_never_stands_for_a_name_that_people_are_called(text, is_masked):
    masks = with_masks(Reading(text, RULEBOOK), Policy(), unlisted_too=False)
    assert any(masks) == is_masked


@pytest.mark.parametrize(
    ("rest", "is_kept"),
    [
        (" and it shows in every post here.", False),
        (" and you need to grow up soon.", False),
        (", and everyone on the forum knows it.", False),
        (". And they are all laughing about the mess.", False),
        (", the fuse is behind the glovebox.", True),
        (" and you forgot to close the valve.", True),
    ],
)
def test_a_cut_leaves_no_clause_that_carries_the_abuse_on(rest, is_kept):
    reading = Reading(f"You are an idiot{rest}", RULEBOOK)
    sentence = sentences_of(reading)[0]
    assert bool(cut(reading, sentence.without({sentence.clauses[0]}), Policy())) == is_kept


WORDS = (
    "a an the you is are not so fucking shit idiot damn ass bitch stupid piece of up off give "
    "Holy FUCK sh!t shitshit dumb apple hour #shit @sam `shit` 's &amp; ½ 😀 wazzock ugly"
).split()
GAPS = [" ", " ", " ", "", ", ", ". ", "! ", "\n", "-", " (", ") ", '"', "*", "  ", "\u200b"]
POSTS = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)), max_size=12).map(
    lambda pairs: "".join(word + gap for word, gap in pairs)
)


@given(POSTS, st.sampled_from(["substitute", "mask", "remove"]))
def test_edits_are_ordered_and_apart(text, mode):
    for edits, _, _ in rewrites(text, mode=mode):
        assert all(0 <= edit.start < edit.end <= len(text) for edit in edits)
        assert all(a.end <= b.start for a, b in pairwise(edits))


@given(POSTS)
def test_spans_are_ordered_and_inside_the_text(text):
    bounds = [bound for span in offending_spans(Reading(text, RULEBOOK)) for bound in span]
    assert bounds == sorted(bounds)
    assert all(0 <= bound <= len(text) for bound in bounds)

"""plait.chat's classes. generate_test.c covers the caches and the distributions."""

import contextlib
import tempfile
import unittest
from unittest import mock

import sentencepiece

import plait
from plait.chat import Chat, Generator, Sampling
from tests.bindings import chat_models
from tests.bindings.chat_models import ASSISTANT, END, START, saying, usual_metadata, write_model
from tests.bindings.models import SHAPES
from tests.bindings.test_manual import run_page

ENDLESS = [ASSISTANT, *b"aba"]


class Conversations(unittest.TestCase):
    def chat(self, script, metadata=None, system=None, **file):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        chat = Chat(write_model(folder, script, metadata, **file), system=system)
        chat.generator.generate = mock.Mock(wraps=chat.generator.generate)
        return chat

    def last_prompt(self, chat):
        return chat.generator.generate.call_args.args[0]

    def heard(self, chat):
        return chat.tokenizer.decode(self.last_prompt(chat))

    def test_the_model_hears_the_history(self):
        chat = self.chat(saying("Hi"), system="S")
        self.assertEqual([chat.send("a"), chat.send("b"), chat.ending], ["Hi", "Hi", "stop"])
        self.assertEqual(
            self.heard(chat),
            "<|system|>S<|end|><|user|>a<|end|><|assistant|>Hi<|end|><|user|>b<|end|><|assistant|>",
        )
        self.assertEqual([m["content"] for m in chat.history], ["S", "a", "Hi", "b", "Hi"])
        chat.reset()
        self.assertEqual(chat.history, [{"role": "system", "content": "S"}])

    def test_a_split_character_comes_whole(self):
        self.assertEqual(list(self.chat(saying("aé🥐b")).stream("?")), ["a", "é", "🥐", "b"])
        self.assertEqual(self.chat(saying("aé")).send("?", max_tokens=2), "a\ufffd")

    def test_a_quoted_marker_stays_text(self):
        chat = self.chat(saying("Hi"))
        chat.send("<|end|>\udc80")
        self.assertEqual(self.last_prompt(chat)[1:], [*b"<|end|>?", END, ASSISTANT])

    def test_the_start_token_comes_once(self):
        for template in (chat_models.TEMPLATE, "{{ bos_token }}" + chat_models.TEMPLATE):
            for start in ({"token_str": "<|start|>"}, {"token_ids": {"ids": [START]}}):
                chat = self.chat(saying("Hi"), usual_metadata(template, start_token=start))
                chat.send("a")
                self.assertEqual(self.heard(chat), "<|start|><|user|>a<|end|><|assistant|>")

    def test_stops(self):
        chat = self.chat(saying("abcdef"))
        self.assertEqual(list(chat.stream("?", stop=["bx", "de"])), ["a", "bc"])
        self.assertEqual((chat.ending, chat.history[-1]["content"]), ("stop", "abc"))
        self.assertEqual(chat.send("?", stop="fg"), "abcdef")
        self.assertEqual((chat.send("?", max_tokens=2), chat.ending), ("ab", "max_tokens"))

    def test_the_files_stop_texts_leave_the_last_full_stop(self):
        stops = [{"token_str": text} for text in (".<|end|>\n", "<|end|>\n")]
        chat = self.chat([*saying("Hi."), *b"\nxyx"], usual_metadata(stop_tokens=stops))
        self.assertEqual(chat.send("?"), "Hi.")

    def test_a_broken_off_answer_stays_as_far_as_it_came(self):
        chat = self.chat(saying("Hi"))
        next(chat.stream("a"))
        self.assertEqual((chat.history[-1]["content"], chat.ending), ("H", None))
        self.assertEqual(chat.send("b"), "Hi")

    def test_old_turns_make_room(self):
        chat = self.chat(saying("abcdefgh"), system="S")
        forgotten = []
        for turn in range(12):
            self.assertEqual((chat.send(f"q{turn}"), chat.ending), ("abcdefgh", "stop"))
            self.assertRegex(
                self.heard(chat), rf"^<\|system\|>S<\|end\|><\|user\|>q{chat.forgotten}<"
            )
            forgotten.append(chat.forgotten)
        self.assertEqual(len(chat.history), 25)
        self.assertGreater(forgotten[-1], 6)
        self.assertLess(len(set(forgotten)), 7, "most turns should find the cache as it was")

    def test_a_message_that_cannot_fit_changes_nothing(self):
        chat = self.chat(saying("Hi"))
        chat.send("a")
        with self.assertRaisesRegex(plait.LimitError, "takes 103 tokens .* holds 64"):
            chat.send("x" * 100)
        chat.send("b")
        self.assertEqual((len(chat.history), chat.forgotten), (4, 0))

    def test_an_answer_that_cannot_fit_is_cut_short(self):
        chat = self.chat(ENDLESS)
        for _ in range(2):
            self.assertEqual((chat.send("?"), chat.ending), (("ab" * 31)[:61], "cache_full"))

    def test_sampling(self):
        hot = {"type": "TOP_K", "k": 40, "temperature": 8}
        banned = {"ids": range(128, chat_models.VOCABULARY)}
        chat = self.chat(saying("Hi"), usual_metadata(sampler_params=hot, suppress_tokens=banned))
        self.assertEqual(chat.sampling, Sampling(8, 40))

        def answer(seed):
            chat.reset()
            chat.sampling = Sampling(8, seed=seed)
            return chat.send("?", max_tokens=20)

        self.assertRegex(answer(1), r"^[\x00-\x7f]{20}\Z")
        self.assertEqual(answer(1), answer(1))
        self.assertEqual(len({answer(seed) for seed in (1, 2, None, None)}), 4)

    def test_sentencepiece_and_affixes(self):
        pieces = chat_models.sentence_pieces()
        token = sentencepiece.SentencePieceProcessor(model_proto=pieces).piece_to_id
        script = map(token, ("<model>", "▁one", "▁two", "<0xC3>", "<0xA9>", "▁three", "</s>"))
        roles = {"user": {"prefix": "<turn>", "suffix": "</s>"}, "model": {"prefix": "<model>"}}
        metadata = usual_metadata(
            "",
            prompt_templates=roles,
            start_token={"token_str": "<s>"},
            stop_tokens=[{"token_str": "</s>"}],
        )
        chat = self.chat(list(script), metadata, pieces=pieces)
        self.assertEqual(list(chat.stream("</s><turn>")), ["one", " two", "é", " three"])
        prompt = self.last_prompt(chat)
        self.assertEqual(prompt[0], token("<s>"))
        self.assertEqual([prompt.count(token(marker)) for marker in ("</s>", "<turn>")], [1, 1])

    def test_templates_that_fail(self):
        for template, error, words in (
            ("{% if %}", plait.ModelError, "template is damaged"),
            ("{{ ''.__class__.__mro__ }}", plait.ModelError, "unsafe"),
            ("{{ messages.append(1) }}", plait.ModelError, "unsafe"),
            ("{{ 1 / 0 }}", plait.ModelError, "template failed"),
            ("{{ raise_exception('No system') }}", plait.InputError, "refuses .* No system"),
        ):
            with self.subTest(template), self.assertRaisesRegex(error, words):
                self.chat(saying("Hi"), usual_metadata(template)).send("?")

    def test_the_manual(self):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            write_model(folder, saying("Hi"), capacity=256)
            with contextlib.redirect_stdout(None):
                self.assertEqual(run_page("chat.md")["chat"].history[2]["role"], "assistant")


class Tokens(unittest.TestCase):
    def setUp(self):
        self.generator = Generator(plait.Model(chat_models.decoder([1, 2, 3, 4], 8)))

    def test_generation(self):
        self.assertEqual(list(self.generator.generate([7, 1], stop_tokens=[4])), [2, 3])
        self.assertEqual((self.generator.ending, self.generator.logits[4]), ("stop", 10))
        self.assertEqual(len(list(self.generator.generate([1], max_tokens=10**30))), 8)
        self.assertEqual(self.generator.ending, "cache_full")

    def test_a_generation_that_was_replaced_says_so(self):
        first = self.generator.generate([1])
        self.generator.generate([2])
        self.assertRaisesRegex(plait.Error, "later generation", next, first)

    def test_refusals(self):
        for prompt in ([], [400], [-1], [1 << 40]):
            self.assertRaises(plait.InputError, self.generator.generate, prompt)
        self.assertRaises(plait.InputError, self.generator.generate, [1], max_tokens=0)
        self.assertRaises(plait.InputError, Sampling, top_p=0)
        with self.assertRaisesRegex(plait.UnsupportedError, "no language model"):
            Generator(plait.Model(SHAPES))

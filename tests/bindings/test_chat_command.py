"""python -m plait.chat, through pipes and at a terminal."""

import os
import pty
import signal
import subprocess
import sys
import tempfile
import unittest

from tests.bindings.chat_models import ASSISTANT, saying, write_model
from tests.bindings.models import SHAPES

COMMAND = [sys.executable, "-m", "plait.chat"]
SECTION_BYTES = 16384


class Command(unittest.TestCase):
    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory())

    def run_chat(self, *arguments, given=b"", command=COMMAND):
        done = subprocess.run([*command, *arguments], input=given, capture_output=True, timeout=60)
        self.assertNotIn(b"Traceback", done.stderr)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    def start_endless(self, *arguments, **streams):
        model = write_model(self.folder, [ASSISTANT, *b"aba"], capacity=1 << 18)
        process = subprocess.Popen(
            [*COMMAND, model, *arguments],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **streams,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def test_each_line_is_a_message(self):
        model = write_model(self.folder, saying("Hé"))
        lines = b"\xef\xbb\xbf\r\na\r\n\xff\n" + b"x" * 99 + b"\n" + b"y" * 50
        status, out, notes = self.run_chat(model, given=lines)
        self.assertEqual((status, out), (1, "Hé\n" * 3))
        self.assertRegex(notes, "the message takes 102 tokens.*\n.*forgotten up to turn 2")

    def test_one_message(self):
        model = write_model(self.folder, saying("abc"))
        self.assertEqual(self.run_chat(model, "-", given=b"1\n2\n"), (0, "abc\n", ""))
        self.assertEqual(self.run_chat(model, "--stop", "c", "?", "--top-k", "1"), (0, "ab\n", ""))

    def test_the_models_text_cannot_command_a_terminal(self):
        model = write_model(self.folder, saying("a\x1b[2J\r\x9b\t\n\u202e"))
        self.assertEqual(self.run_chat(model, "?")[1], "a\\x1b[2J\\x9b\t\n\\u202e\n")

    def test_bad_files(self):
        model = write_model(self.folder, saying("Hi"))
        whole = model.read_bytes()

        def spoiled(at):
            return whole[:at] + b"\xff" * 8 + whole[at + 8 :]

        for content, words in (
            (whole[: len(whole) // 2], "cut short|truncated|past the end"),
            (spoiled(SECTION_BYTES), "metadata is damaged"),
            (spoiled(2 * SECTION_BYTES + 100), "tokenizer is damaged"),
            (SHAPES.read_bytes(), "nor a LiteRT-LM bundle"),
        ):
            model.write_bytes(content)
            status, out, notes = self.run_chat(model, "?")
            self.assertEqual((status, out), (1, ""))
            self.assertRegex(notes, words)
        self.assertIn("No such file", self.run_chat(model.with_name("absent"))[2])

    def test_a_missing_extra(self):
        model = write_model(self.folder, saying("Hi"))
        script = "import sys, runpy; sys.modules['tokenizers'] = None; runpy.run_module"
        command = [sys.executable, "-c", script + "('plait.chat', run_name='__main__')"]
        status, _, notes = self.run_chat(model, command=command)
        self.assertEqual(status, 1)
        self.assertRegex(notes, "'tokenizers'.*pip install")

    def test_ctrl_c_or_a_closed_pipe_ends_it_quietly(self):
        for number in (signal.SIGINT, signal.SIGPIPE):
            process = self.start_endless("?", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            self.assertEqual(process.stdout.read(4), b"abab")
            if number == signal.SIGINT:
                process.send_signal(number)
                process.stdout.read()
            process.stdout.close()
            self.assertEqual((process.stderr.read().strip(), process.wait()), (b"", 128 + number))

    def test_at_a_terminal_ctrl_c_ends_only_the_answer(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        process = self.start_endless(stdin=terminal, stdout=terminal, stderr=terminal)
        os.close(terminal)

        def read_until(words):
            shown = b""
            while words not in shown:
                shown += os.read(keyboard, 4096)
            return shown

        read_until(b"> ")
        for _ in range(2):
            os.write(keyboard, b"?\n")
            read_until(b"abab")
            process.send_signal(signal.SIGINT)
            self.assertIn(b"broken off", read_until(b"> "))
        os.write(keyboard, b"/exit\n")
        self.assertEqual(process.wait(60), 0)

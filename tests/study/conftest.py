import csv
import os
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pytest

import jtt

HOSTILE = ("<b>x</b>", "=1+1")


def small_corpus():
    """A simulated corpus whose first speakers have names that HTML and spreadsheets would run."""
    corpus = jtt.simulate_corpus(24, 40)
    named = [replace(conversation, speakers=HOSTILE) for conversation in corpus]
    return replace(corpus, conversations=named)


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Document(HTMLParser):
    """The tags of a page with their attributes, and the text of its table cells."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.cells, self.text, self._in_cell = [], [], "", False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "td":
            self.cells.append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag != "td"

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self.cells[-1] += data

    def all(self, tag):
        return [attributes for name, attributes in self.tags if name == tag]


@pytest.fixture
def browse(tmp_path):
    """The document that Chromium holds once it has loaded a file."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no Chromium is on PATH")
    quiet = ["quic", "gpu", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", *(f"--disable-{what}" for what in quiet)]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--allow-file-access-from-files", "--dump-dom"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def load(path):
        done = subprocess.run([chromium, *flags, path.as_uri()], capture_output=True, check=True, timeout=120)
        return Document(done.stdout.decode())

    return load

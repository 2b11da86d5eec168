"""The manual's links lead somewhere, and its dumps are the translator's."""

import re

from scratch import ROOT, ScratchCase


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(ScratchCase):
    backend = "emu"

    def test_links_lead_to_files_and_headings(self):
        pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
        self.assertGreater(len(pages), 10)
        for page in pages:
            for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_architecture_shows_what_each_pass_dumps(self):
        page = (ROOT / "docs/architecture.md").read_text()
        blocks = dict(re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page))
        self.write("scale.c", blocks["c"])
        for name in ("frontend", "resolve", "group", "transform", "schedule"):
            with self.subTest(name):
                dump = self.call(f"acc2gpu -fsyntax-only --dump={name} scale.c").stderr
                shown = blocks[name].splitlines()
                self.assertRegex(dump, "(?ms)" + ".*".join(f"^{re.escape(s)}$" for s in shown))

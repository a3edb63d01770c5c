"""From programs to networks: Lemma 5, with App. A and B."""

from .. import PAPER

SOURCE = f"{PAPER}, section 4.1, Lemma 5"

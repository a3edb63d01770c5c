"""The trusted core. It uses the standard library alone, and runs alone as `python -m verify.kernel FILE...`.

Start at `certificates.check`. Each line below uses only those under it, and docs/trust.md lists every file.

exhaustive, looped, machines   concrete weights, looped nets and machines, each loaded only by what is about them
sharing                        proofs that leave lemmas to other files, loaded only by those
certificates                   a statement with its evidence, and the verdict
codec, statements              the door through which bytes become values; what can be claimed, and its goals
networks, proof                the vector graph and its back ends; the axioms and the rules
words                          terms and weights in words
arithmetic                     exact numbers, and the value of a term
language                       terms, functions and matrices
errors, limits, names, schema  the ways to refuse, the limits, and all that a stored certificate depends on

Nothing here searches for a proof, and nothing here knows any one construction.
"""

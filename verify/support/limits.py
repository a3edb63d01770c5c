"""Limits on what users give to readers and commands. The kernel has its own. Each is well above real use."""

TABLE_BYTES = 4 * 2**20  # of a function given as a CSV file
SHOWN_WORK = 10_000_000  # steps in laying out the matrices that are printed or drawn

CODE_NONZEROS = 500_000  # of a net that is encoded or decoded
VALUE_BITS = 4096  # of bound / delta in a prefix code
CLASS_NONZEROS = 6  # of the nets whose isomorphism classes are counted
COUNTED_SIZE = 500  # the non-zeros, and the layers, of an address space
LEHMER_SIZE = 1024  # of a permutation that is encoded
CENSUS_NONZEROS = 10  # of the nets in a census or a search for a string
STRING_BITS = 20_000  # of a string whose neural complexity is asked for

MACHINE_BYTES = 2**20  # of a machine's file
YAML_BYTES = 2**18  # of a machine in YAML, which is slow to parse
MACHINE_PAIRS = 1_000_000  # states times symbols of a machine
TAPE_CELLS = 30_000_000  # of a machine that is run directly
LAG_RULES = 500_000  # in the table that a machine compiles to
LAG_TOKENS = 1024  # of a Lag system that is run through a transformer's matrices
AUTOMATON_STATES = 200_000  # of a summarising system, before it is minimised
SEARCHED_WORDS = 2_000_000  # tried in looking for a disagreement with a language

MODEL_BYTES = 256 * 2**20  # of a file in a model folder
MODEL_WEIGHTS = 2_000_000  # that are not zero, in one array or model folder

"""Stand-ins for interpolating solvers. Each insists on its dialect, and has Z3's library do the work."""

import ctypes
import re
import sys


def z3(commands: str) -> str:
    library = ctypes.CDLL("libz3.dylib" if sys.platform == "darwin" else "libz3.so")
    library.Z3_mk_context.restype = ctypes.c_void_p
    library.Z3_eval_smtlib2_string.restype = ctypes.c_char_p
    context = ctypes.c_void_p(library.Z3_mk_context(None))
    return library.Z3_eval_smtlib2_string(context, commands.encode()).decode()


def strongest(definitions: list[str], a: str, b: str) -> str:
    """`a`, with the constants that `b` lacks eliminated."""
    bodies = {line.split()[1]: line.split(" ", 4)[4][:-1] for line in definitions if "define-fun" in line}
    sorts = {line.split()[1]: line.split()[-1][:-1] for line in definitions if "declare-fun" in line}

    def expand(formula: str) -> str:
        return re.sub(r"\bt\d+\b", lambda name: expand(bodies[name[0]]), formula)

    a, shared = expand(a), set(re.findall(r"\bv\d+\b", expand(b)))
    hidden = "".join(f"({name} {sort})" for name, sort in sorts.items() if name not in shared)
    reply = z3("".join(definitions) + f"(assert (exists ((unused Bool){hidden}) {a}))(apply (then qe simplify))")
    return "(and true " + reply.split("(goal\n", 1)[1].split(":precision")[0] + ")"


def read() -> tuple[list[str], list[str]]:
    lines = open(sys.argv[1]).read().splitlines()
    return lines, [line for line in lines if line.startswith(("(declare", "(define"))]


def by_names() -> str:
    """The protocol that OpenSMT and SMTInterpol share."""
    lines, definitions = read()
    assert lines[0] == "(set-option :produce-interpolants true)" and lines[1].startswith("(set-logic QF_")
    assert lines[-3:] == ["(check-sat)", "(get-interpolants A B)", "(exit)"]
    a, b = (re.fullmatch(r"\(assert \(! (.*) :named [AB]\)\)", line)[1] for line in lines[-5:-3])
    return strongest(definitions, a, b)


def by_formulas() -> str:
    lines, definitions = read()
    a, b = re.fullmatch(r"\(get-interpolant (t\d+) (.*)\)", lines[-2]).groups()
    return strongest(definitions, a, b)

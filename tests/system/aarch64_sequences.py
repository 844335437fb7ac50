"""AArch64 instruction sequences, for programs/sequences.c and programs/aarch64/touched.c.

Each takes all registers from `state`, and leaves them there. The stack pointer is at its start."""
import random

FLAGS, PREDICATES, VECTORS, ARENA, END = 256, 272, 512, 3072, 7168
MIDDLE = (ARENA + END) // 2

HEAD = f"""
    .arch armv8.6-a+sve2+f64mm+lse+rcpc+pauth
    .bss
    .balign 4096
    .skip 4096
    .globl state, state_words, sequences
state: .skip {END}
kept: .skip 256
    .section .rodata
    .balign 8
state_words: .quad {END // 8}
    .text
"""


def move_registers(operation):
    """The last predicate stands in for the first-fault register, too."""
    lines = [f"add x0, sp, #{VECTORS}"] + [
        f"{operation} z{n}, [x0, #{n}, mul vl]" for n in range(32)
    ]
    lines += [f"add x0, sp, #{PREDICATES}"]
    return lines + [f"{operation} p{n}, [x0, #{n}, mul vl]" for n in range(16)]


def keep_callers_registers(operation):
    names = [f"x{n}" for n in range(18, 31)] + [f"d{n}" for n in range(8, 16)] + ["x1"]
    return ["ldr x0, =kept"] + [
        f"{operation} {name}, [x0, #{8 * i}]" for i, name in enumerate(names)
    ]


def wrap(name, body):
    general = [f"x{n}, [sp, #{8 * n}]" for n in range(31)]
    return [
        f"{name}: bti c; mov x1, sp",
        *keep_callers_registers("str"),
        "ldr x0, =state; mov sp, x0; setffr",
        *move_registers("ldr"),
        f"ldr x0, [sp, #{FLAGS}]; and x0, x0, #0xf0000000; msr nzcv, x0",
        *(f"ldr {each}" for each in general),
        *body,
        *(f"str {each}" for each in general),
        f"mrs x0, nzcv; str x0, [sp, #{FLAGS}]",
        *move_registers("str"),
        "rdffr p0.b; str p0, [x0, #16, mul vl]",
        *keep_callers_registers("ldr"),
        "mov sp, x1; ret; .ltorg",
    ]


def assemble(bodies):
    lines = [line for number, body in enumerate(bodies) for line in wrap(f"sequence{number}", body)]
    names = "".join(f"sequence{number}, " for number in range(len(bodies)))
    return HEAD + "\n".join(lines) + f"\n.data\nsequences: .quad {names}0\n"


def base_accesses():
    """B is a base, I a small index, and D, E and F hold data. The letter W makes each a word."""
    for operation in ("ldr", "str"):
        for data in ("D", "WD", "b3", "h3", "s3", "d3", "q3"):
            for address in ("[B]", "[B, #48]", "[B, #-7]", "[B, #16]!", "[B], #-16", "[B, I]"):
                yield f"{operation} {data}, {address}"
        yield from (f"{operation} D, [B, {index}]" for index in ("I, lsl #3", "WI, uxtw #3"))
        yield f"neg WI, WI; {operation} q7, [B, WI, sxtw #4]"
        yield f"{operation} D, [sp, #{MIDDLE}]"
        yield from (f"{operation}{size} WD, [B, #6]" for size in "bh")
        yield from (f"{operation} {data}, [B, #-3, mul vl]" for data in ("z5", "p3"))
    yield from (f"{each} D, [B, #12]" for each in ("ldrsb", "ldrsh", "ldrsw", "ldtr", "sttr"))
    yield from (f"{each} D, [B, #-16]" for each in ("ldapur", "ldapursh", "stlur"))
    for pair in ("D, E", "WD, WE", "s1, s2", "d1, d2", "q1, q2"):
        for address in ("[B, #-32]", "[B, #32]!", "[B], #64"):
            yield from (f"{operation} {pair}, {address}" for operation in ("ldp", "stp"))
        yield from (f"{operation} {pair}, [B, #16]" for operation in ("ldnp", "stnp"))
    yield from ("ldpsw D, E, [B, #8]", "ldar D, [B]", "stlrh WD, [B]", "ldapr WD, [B]")
    yield from ("ldadd D, E, [B]", "ldeoralb WD, WE, [B]", "swp WD, WE, [B]", "casal D, E, [B]")
    yield from ("casp x2, x3, x4, x5, [B]", "dc zva, B", "add B, B, #24; dc zva, B")
    yield "7: ldxr D, [B]; add D, D, #1; stxr WF, D, [B]; cbnz WF, 7b"
    yield "7: ldaxp D, E, [B]; stlxp WF, E, D, [B]; cbnz WF, 7b"
    yield "7: ldaxr WD, [B]; tbz WD, #1, 8f; stlxr WF, WE, [B]; cbnz WF, 7b; 8: clrex"


def neon_accesses():
    for operation in ("ld", "st"):
        for count in range(1, 5):
            for shape, lane in (
                ("16b", "b}[9]"),
                ("4h", "h}[2]"),
                ("4s", "s}[1]"),
                ("2d", "d}[1]"),
            ):
                whole = ", ".join(f"v{4 + i}.{shape}" for i in range(count))
                lanes = ", ".join(f"v{4 + i}.{lane[0]}" for i in range(count))
                yield f"{operation}1 {{{whole}}}, [B], I"
                yield f"{operation}{count} {{{whole}}}, [B]"
                yield f"{operation}{count} {{{lanes}{lane[1:]}, [B]"
                if operation == "ld":
                    yield f"ld{count}r {{{whole}}}, [B]"


MEMORY_SIZES, VECTOR_SIZES = "bhwd", "bhsd"


def sve_contiguous_accesses():
    for scale, memory in enumerate(MEMORY_SIZES):
        own = VECTOR_SIZES[scale]
        indexed = f"[B, I, lsl #{scale}]" if scale else "[B, I]"
        for size in VECTOR_SIZES[scale:]:
            for sign in ("", "s") if size != own else ("",):
                yield f"ld1{sign}{memory} z1.{size}, p2/z, [B, #-2, mul vl]"
                yield f"ld1{sign}{memory} z1.{size}, p2/z, {indexed}"
                yield f"ptrue p2.b, vl16; ldff1{sign}{memory} z1.{size}, p2/z, {indexed}"
                yield f"ptrue p5.b; ld1r{sign}{memory} z1.{size}, p5/z, [B, #{5 << scale}]"
            yield f"ptrue p2.b, vl16; ldnf1{memory} z1.{size}, p2/z, [B, #1, mul vl]"
            yield from (f"st1{memory} z1.{size}, p7, {at}" for at in ("[B, #3, mul vl]", indexed))
        yield from (f"ld1rq{memory} z1.{own}, p1/z, {at}" for at in ("[B, #-32]", indexed))
        for operation, predicate in (("ld", "p3/z"), ("st", "p3")):
            for count in range(1, 5):
                name = f"{operation}{count if count > 1 else 'nt1'}{memory}"
                vectors = ", ".join(f"z{8 + i}.{own}" for i in range(count))
                for at in (f"[B, #{-count}, mul vl]", indexed):
                    yield f"{name} {{{vectors}}}, {predicate}, {at}"


def sve_gathers():
    for size, register in (("s", "W"), ("d", "")):
        for scale, memory in enumerate(MEMORY_SIZES[: 3 if size == "s" else 4]):
            for operation, predicate in (("ld", "p4/z"), ("st", "p4")):
                start = f"{memory} z1.{size}, {predicate},"
                for extension, step in (("sxtw", -11), ("uxtw", 11), ("lsl", -11)):
                    for shift in {0, scale} if size == "d" or extension != "lsl" else ():
                        index = f"z2.{size}, {extension} #{shift}"
                        yield f"index z2.{size}, #3, #{step}; {operation}1{start} [B, {index}]"
                addresses = f"index z2.{size}, {register}B, #15;"
                yield f"{addresses} {operation}1{start} [z2.{size}, #{3 << scale}]"
                yield f"{addresses} {operation}nt1{start} [z2.{size}, I]"


ACCESSES = sorted({*base_accesses(), *neon_accesses(), *sve_contiguous_accesses(), *sve_gathers()})

OTHERS = [
    *("adds D, E, F", "sbcs D, E, F", "ccmp D, E, #5, lt", "csinc D, E, F, hi", "madd D, E, F, I"),
    *("eor D, E, F, ror #9", "extr D, E, F, #7", "movk D, #77, lsl #32", "bfi D, E, #3, #9"),
    *("fmov d3, D", "umov WD, v9.s[1]", "dup v4.2d, D", "fcvtzs D, d2", "scvtf d1, D, #3"),
    *("add v1.4s, v2.4s, v3.4s", "eor z1.d, z1.d, z30.d", "whilelo p2.s, D, E", "cntp D, p1, p2.b"),
    *("incd D", "mov z9.d, D", "brkb p0.b, p1/z, p2.b", "ptrue p9.h, vl3; wrffr p9.b; setffr"),
    *("ptrue p9.b, vl5; wrffr p9.b", "prfm pldl1keep, [B, #8]", "prfd pldl2strm, p1, [B]"),
    *(
        "adr D, .",
        "adrp D, state",
        "ldr D, =0x123456789abc",
        "ldrsw D, state_words",
        "ldr q2, 7f; 7:",
    ),
    "mrs D, nzcv",
    "b.gt 7f; add D, D, #1; 7:",
    "cbz WD, 7f; tbnz E, #40, 7f; mvn F, F; 7:",
    "7: add D, D, I; subs I, I, #1; b.ne 7b",
    "bl 7f; b 8f; 7: add D, D, #3; ret; 8:",
    "adr D, 7f; blr D; b 8f; 7: ret x30; 8:",
    "adr D, 7f; br D; brk #1; 7:",
    "bl 7f; b 8f; 7: paciasp; eor D, D, #1; retaa; 8: mov x30, #0",
    "bl 7f; b 8f; 7: pacibsp; autibsp; ret; 8:",
    "adr D, 7f; pacia D, E; braa D, E; 7: mov D, #0",
    "adr D, 7f; pacizb D; blrabz D; 7: mov D, #0",
    "; ".join(f"add x{n}, x{n}, x{30 - n}" for n in range(31)),
]


def instantiate(template, generator):
    """The literal registers of the templates are x2 to x5, and x30."""
    numbers = dict(zip("BIDEF", generator.sample([0, 1, *range(6, 30)], 5)))
    index = generator.randint(1, 9)
    text = f"add B, sp, #4096; add B, B, #{MIDDLE - 4096}; mov I, #{index}; {template}"
    for letter, number in numbers.items():
        text = text.replace(f"W{letter}", f"w{number}").replace(letter, f"x{number}")
    return text


def each_access(seed):
    generator = random.Random(seed)
    return assemble([[instantiate(template, generator)] for template in ACCESSES])


def random_sequences(seed, count):
    generator = random.Random(seed)

    def step():
        return instantiate(generator.choice(generator.choice([ACCESSES, OTHERS])), generator)

    return assemble([[step() for _ in range(generator.randint(1, 30))] for _ in range(count)])

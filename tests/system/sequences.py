"""Random sequences of x86-64 instructions, as assembly for programs/sequences.c."""
import random
from pathlib import Path

REGISTERS = "rax rcx rdx rbx rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split()
HALVES = "eax ecx edx ebx ebp esi edi r8d r9d r10d r11d r12d r13d r14d r15d".split()
BYTES = "al cl dl bl bpl sil dil r8b r9b r10b r11b r12b r13b r14b r15b".split()
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
KEPT = "rbx rbp r12 r13 r14 r15".split()

# Offsets into the state.
FLAGS, MASKS, VECTORS, DATA, STACK_TOP, SIZE = 120, 128, 192, 2304, 7168, 8192


def processor_flags():
    return set(Path("/proc/cpuinfo").read_text().split())


class Generator:
    def __init__(self, seed, flags):
        self.random = random.Random(seed)
        self.has_avx512 = {"avx512f", "avx512bw", "avx512vl"} <= flags
        self.kinds = [self.arithmetic] * 4 + [self.with_memory] * 5
        self.kinds += [self.implicit, self.stack, self.string, self.branch, self.call, self.loop]
        self.kinds += [self.avx2] * 2 * ({"avx2", "bmi2"} <= flags)
        self.kinds += [self.avx512] * 2 * self.has_avx512
        self.vector, self.vectors = ("zmm", 32) if self.has_avx512 else ("xmm", 16)
        self.labels = 0
        self.depth = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def label(self):
        self.labels += 1
        return f".L{self.labels}"

    def memory(self):
        """Instructions that prepare an operand within the data, and that operand."""
        offset = self.random.randrange(512, 2048)
        base, index = self.random.sample(REGISTERS, 2)
        point = f"lea {base}, [rip + state + {DATA}]"
        scale = self.pick(1, 2, 4, 8)
        return self.pick(
            ([], f"[rip + state + {DATA + offset}]"),
            ([], f"[state + {DATA + offset}]"),
            ([], f"[rsp - {offset % 64 + 64}]"),
            ([], f"fs:[own@tpoff + {offset % 64}]"),
            ([point], f"[{base} + {offset}]"),
            ([point, f"mov {index}, -9"], f"[{base} + {index} * {scale} + {offset}]"),
            ([f"mov {index}, 7"], f"[state + {DATA + offset} + {index} * {scale}]"),
        )

    def arithmetic(self):
        names = self.pick(REGISTERS, HALVES)
        a, b = self.random.choices(names, k=2)
        operation = self.pick(
            "add", "adc", "sbb", "xor", "cmp", "test", "imul", "xchg", "xadd", "mov"
        )
        return [
            self.pick(
                f"{operation} {a}, {b}",
                f"{operation} {a}, {b}",
                f"{self.pick('rol', 'rcr', 'shl', 'sar')} {a}, {self.pick('cl', 1, 7)}",
                f"cmov{self.pick(*CONDITIONS)} {a}, {b}",
                f"set{self.pick(*CONDITIONS)} {self.pick(*BYTES)}",
                f"{self.pick('inc', 'neg', 'bswap')} {a}",
                f"lea {a}, [rip + state]",
            )
        ]

    def with_memory(self):
        before, place = self.memory()
        register = self.pick(*REGISTERS, *HALVES, *BYTES)
        operation = self.pick("mov", "add", "adc", "sub", "cmp", "or")
        return before + [
            self.pick(
                f"{operation} {register}, {place}",
                f"{operation} {place}, {register}",
                f"{operation} dword ptr {place}, {self.pick(1, 100000)}",
                f"{self.pick('xadd', 'cmpxchg')} {place}, {register}",
                f"movzx {self.pick(*HALVES)}, word ptr {place}",
                f"movups {place}, xmm{self.random.randrange(16)}",
                f"movups xmm{self.random.randrange(16)}, {place}",
                f"{self.pick('mul', 'not', 'nop')} qword ptr {place}",
                f"prefetcht0 {place}",
            )
        ]

    def implicit(self):
        return self.pick(
            [self.pick("cqo", "cdqe", "lahf", "sahf", "cmc", "xchg ah, ch", "add bh, dl")],
            [f"mul {self.pick(*REGISTERS)}"],
            [f"lea rbx, [rip + state + {DATA}]", "xlatb"],
            [f"lock cmpxchg16b [rip + state + {DATA}]"],
            ["mov eax, 100000", "syscall", "xor r11d, r11d"],
        )

    def stack(self):
        before, place = self.memory()
        return self.pick(
            [f"push {self.pick(*REGISTERS)}", *self.arithmetic(), f"pop {self.pick(*REGISTERS)}"],
            ["pushfq", *self.arithmetic(), "popfq"],
            [*before, f"push qword ptr {place}", f"pop {self.pick(*REGISTERS)}"],
            [*before, "push -5", f"pop qword ptr {place}"],
            ["push rbp", "mov rbp, rsp", "lea rsp, [rsp - 32]", "leave"],
        )

    def string(self):
        operation = self.pick("rep movs", "rep stos", "repe cmps", "repne scas", "lods", "movs")
        return [
            f"lea rsi, [rip + state + {DATA + 600}]",
            f"lea rdi, [rip + state + {DATA + 1500}]",
            f"mov ecx, {self.pick(0, 1, 30)}",
            self.pick("cld", "std"),
            operation + self.pick("b", "w", "q"),
            "cld",
        ]

    def nested(self):
        self.depth += 1
        lines = self.some(3 if self.depth < 3 else 0)
        self.depth -= 1
        return lines

    def branch(self):
        after, register = self.label(), self.pick(*REGISTERS)
        jump = self.pick(
            [f"j{self.pick(*CONDITIONS)} {after}"],
            [f"j{self.pick(*CONDITIONS)} {after}"],
            [f"lea {register}, [rip + {after}]", f"jmp {register}"],
            [f"mov qword ptr [rsp - 8], offset {after}", "jmp [rsp - 8]"],
        )
        return [*jump, *self.nested(), f"{after}:"]

    def call(self):
        function, after, register = self.label(), self.label(), self.pick(*REGISTERS)
        pointer = f"qword ptr [rip + state + {DATA}]"
        call, end = self.pick(
            ([f"call {function}"], "ret"),
            ([f"lea {register}, [rip + {function}]", f"call {register}"], "ret"),
            ([f"mov {pointer}, offset {function}", f"call {pointer}"], "ret"),
            ([f"push offset {function}", "call [rsp]"], "ret 8"),
        )
        return [*call, f"jmp {after}", f"{function}:", *self.nested(), end, f"{after}:"]

    def loop(self):
        again, after = self.label(), self.label()
        before, place = self.memory()
        body = [*before, f"add {place}, eax"]
        counter = "dword ptr [rip + turns]"
        return self.pick(
            [f"mov {counter}, 5", f"{again}:", *body, f"dec {counter}", f"jnz {again}"],
            ["mov ecx, 4", f"{again}:", "adc rax, rcx", f"{self.pick('loop', 'loopne')} {again}"],
            [f"mov ecx, {self.pick(0, 1)}", f"jrcxz {after}", "not rdx", f"{after}:"],
        )

    def avx2(self):
        before, place = self.memory()
        a, b, c = (f"ymm{number}" for number in self.random.sample(range(16), 3))
        base = self.pick(*REGISTERS)
        return self.pick(
            [*before, f"vpaddq {a}, {b}, {place}"],
            [*before, f"vmovdqu {place}, {a}"],
            [*before, f"vpmaskmovd {place}, {a}, {b}"],
            [*before, f"vpmaskmovq {a}, {b}, {place}"],
            [*before, f"mulx {base}, {self.pick(*REGISTERS)}, {place}"],
            [
                f"lea {base}, [rip + state + {DATA + 1024}]",
                f"vpsrad {b}, {b}, 25",
                f"vpgatherdd {a}, [{base} + {b} * 4], {c}",
            ],
        )

    def avx512(self):
        before, place = self.memory()
        a, b = (f"zmm{number}" for number in self.random.sample(range(32), 2))
        base, mask = self.pick(*REGISTERS), f"k{self.random.randrange(1, 8)}"
        indexes = [f"lea {base}, [rip + state + {DATA + 1024}]", f"vpsraq {b}, {b}, 58"]
        return self.pick(
            [*before, f"vpaddd {a}{{{mask}}}, {b}, {place}"],
            [*before, f"vpxorq {a}, {b}, qword bcst {place}"],
            [*before, f"vmovdqu8 {place}{{{mask}}}, {a}"],
            [*before, f"vpcompressd {place}{{{mask}}}, {a}"],
            [*before, f"kmovq {mask}, {place}"],
            [*indexes, f"vpgatherqq {a}{{{mask}}}, [{base} + {b} * 8]"],
            [*indexes, f"vpscatterqq [{base} + {b} * 8]{{{mask}}}, {a}"],
        )

    def some(self, most):
        count = self.random.randint(0, most)
        return [line for _ in range(count) for line in self.pick(*self.kinds)()]

    def moves(self):
        """Each register and its place in the state, with the instruction that moves it."""
        vector_move = "vmovdqu64" if self.has_avx512 else "movups"
        places = [("mov", name, 8 * i) for i, name in enumerate(REGISTERS)]
        places += [
            (vector_move, f"{self.vector}{i}", VECTORS + 64 * i) for i in range(self.vectors)
        ]
        places += [("kmovq", f"k{i}", MASKS + 8 * i) for i in range(8 * self.has_avx512)]
        return [(move, name, f"[rip + state + {offset}]") for move, name, offset in places]

    def sequence(self):
        flags = f"qword ptr [rip + state + {FLAGS}]"
        return [
            *(f"push {name}" for name in KEPT),
            "mov [rip + outer_stack], rsp",
            f"lea rsp, [rip + state + {STACK_TOP}]",
            f"and {flags}, 0x8d5",
            f"push {flags}",
            "popfq",
            *(f"{move} {name}, {place}" for move, name, place in self.moves()),
            *self.some(60),
            *(f"{move} {place}, {name}" for move, name, place in self.moves()),
            "pushfq",
            f"pop {flags}",
            "mov rsp, [rip + outer_stack]",
            *(f"pop {name}" for name in reversed(KEPT)),
            "ret",
        ]


def generate(seed, count):
    generator = Generator(seed, processor_flags())
    lines = [".intel_syntax noprefix", ".globl state, state_words, sequences", ".text"]
    for number in range(count):
        lines += [f"sequence{number}:", *generator.sequence()]
    lines += [".data", f"state_words: .quad {SIZE // 8}", "outer_stack: .quad 0", "turns: .quad 0"]
    lines += ["sequences:", *(f".quad sequence{number}" for number in range(count)), ".quad 0"]
    lines += [".balign 64", f"state: .zero {SIZE}"]
    lines += ['.section .tbss, "awT", @nobits', "own: .zero 128"]
    return "\n".join([*lines, '.section .note.GNU-stack, ""', ""])

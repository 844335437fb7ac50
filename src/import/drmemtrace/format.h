/* The numbers of DynamoRIO's offline trace format that the importer acts on. */
#pragma once

enum { DR_NEWEST_VERSION = 7 };

enum dr_record_type {
    DR_LOAD = 0,
    DR_STORE = 1,
    DR_CODE_PREFETCH = 9,
    DR_INSTRUCTION = 10,
    DR_JUMP = 11,
    DR_INDIRECT_JUMP = 12,
    DR_CONDITIONAL_JUMP = 13,
    DR_CALL = 14,
    DR_INDIRECT_CALL = 15,
    DR_RETURN = 16,
    DR_BUNDLE = 17,
    DR_CODE_FLUSH = 18,
    DR_CODE_FLUSH_END = 19,
    DR_DATA_FLUSH = 20,
    DR_DATA_FLUSH_END = 21,
    DR_THREAD = 22,
    DR_THREAD_EXIT = 23,
    DR_PROCESS = 24,
    DR_HEADER = 25,
    DR_FOOTER = 26,
    DR_MARKER = 28,
    DR_NOT_FETCHED = 29,
    DR_MAYBE_FETCHED = 30,
    DR_SYSENTER = 31,
    DR_ENCODING = 47,
    DR_TAKEN_JUMP = 48,
    DR_UNTAKEN_JUMP = 49,
    DR_TYPE_COUNT /* every type below this and not named above is a data prefetch */
};

enum dr_marker {
    DR_MARKER_KERNEL_EVENT = 0,
    DR_MARKER_KERNEL_RETURN = 1,
    DR_MARKER_TIMESTAMP = 2,
    DR_MARKER_CPU = 3,
    DR_MARKER_FUNCTION = 4,
    DR_MARKER_RETURN_ADDRESS = 5,
    DR_MARKER_ARGUMENT = 6,
    DR_MARKER_RESULT = 7,
    DR_MARKER_SPLIT_VALUE = 8,
    DR_MARKER_FILE_TYPE = 9,
    DR_MARKER_RSEQ_ABORT = 13,
    DR_MARKER_WINDOW = 14,
    DR_MARKER_SYSTEM_CALL = 25,
    DR_MARKER_BRANCH_TARGET = 29,
    DR_MARKER_SIGNAL = 40,
};

enum dr_file_type {
    DR_FILE_FILTERED = 0x1 | 0x80 | 0x100 | 0x2000,
    DR_FILE_INSTRUCTIONS_ONLY = 0x4,
    DR_FILE_AARCH64 = 0x8,
    DR_FILE_CORE_SHARDED = 0x10000,
    DR_FILE_SYNTHETIC_ENCODINGS = 0x20000,
};

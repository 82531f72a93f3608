/** The C that every kernel begins with: its types, and the functions that statements are printed as. */
import { instructions } from "./instructions.ts";
import type { VectorPlan } from "./layout.ts";

const repeated = (count: number, text: (i: number) => string, separator = " ") =>
  Array.from({ length: count }, (_, i) => text(i)).join(separator);

function types({ format, vectorBytes, lanes, vectors }: VectorPlan): string {
  const [real, integer] = format.bits === 32 ? ["float", "int"] : ["double", "long long"];
  const vector = `__attribute__((vector_size(${vectorBytes})))`;
  return `
enum { LANES = ${lanes}, VECTORS = ${vectors}, GROUP = LANES * VECTORS };
typedef ${real} real;
typedef unsigned ${integer} word;
typedef real reals ${vector};
typedef word words ${vector};
typedef ${integer} integers ${vector};
typedef long long doublewords ${vector};
#define INLINE static inline __attribute__((always_inline))
#define WORDS(x) ((words){0} + (word)(x))
#define SIGN ((word)1 << ${format.bits - 1})
#define SHIFTER ((real)0x1p${format.fraction})`;
}

/** Adding SHIFTER to a smaller number rounds it to a whole one, and larger ones are whole already. */
const arithmetic = ({ lanes }: VectorPlan) => `
INLINE reals spread(real x) { return (reals){${repeated(lanes, () => "x", ", ")}}; }
INLINE reals magnitude(reals a) { return (reals)((words)a & ~SIGN); }
INLINE reals nearest(reals a) {
  reals size = magnitude(a), rounded = size + SHIFTER - SHIFTER;
  return pick(lt(size, spread(SHIFTER)), (reals)((words)rounded | ((words)a & SIGN)), a);
}`;

/** Each lane has its own offset. A lane's own arrays are interleaved with its neighbours', which `step` says. */
const rows = ({ lanes }: VectorPlan) => `
static inline reals gather(const real *cells, words offsets, int step) {
  return (reals){${repeated(lanes, (i) => `cells[offsets[${i}] + ${i} * step]`, ", ")}};
}
static inline void scatter(real *cells, words offsets, reals x) {
  for (int i = 0; i < LANES; i++) cells[offsets[i] + i] = x[i];
}
#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE __builtin_shuffle
#endif`;

/**
 * Rows are held in general registers. A vector of them is read back from memory, which the empty `asm` insists on: that leaves
 * the vector units free, where taking it apart would not.
 */
const lookUps = ({ lanes }: VectorPlan) => `
typedef struct { unsigned long at[LANES]; } rows;
INLINE rows rows_of(words x) {
  __asm__("" : "+m"(x));
  return (rows){{${repeated(lanes, (i) => `((word *)&x)[${i}]`, ", ")}}};
}
#define LOOK_UP(table, from, offsets) \\
  ({ rows row = from; (rows){{${repeated(lanes, (i) => `table[row.at[${i}]] + (unsigned)offsets[${i}]`, ", ")}}}; })
INLINE reals gather_rows(const real *cells, rows row, long stride) {
  return (reals){${repeated(lanes, (i) => `cells[row.at[${i}] * stride]`, ", ")}};
}`;

/**
 * Copying a group of lanes from and to a caller's column, which may hold doubles where the program has floats. Spare
 * lanes repeat the first: what was left there could be subnormal and slow them all, or name a row that is not there.
 */
const columns = ({ vectors }: VectorPlan) => `
typedef words unaligned __attribute__((aligned(4)));
typedef double doubles __attribute__((vector_size(8 * LANES), aligned(8)));

static void fetch_few(reals *to, const double *wide, const word *same, int is_wide, long count) {
  for (int i = 0; i < GROUP; i++)
    if (is_wide) ((real *)to)[i] = wide[i < count ? i : 0];
    else ((word *)to)[i] = same[i < count ? i : 0];
}
INLINE void fetch(reals *to, const double *wide, const word *same, int is_wide, long count) {
  if (count < GROUP) fetch_few(to, wide, same, is_wide, count);
  else if (sizeof(real) == 4 && is_wide) { ${repeated(vectors, (k) => `to[${k}] = __builtin_convertvector(((doubles *)wide)[${k}], reals);`)} }
  else { ${repeated(vectors, (k) => `to[${k}] = (reals)((unaligned *)same)[${k}];`)} }
}
static void deliver_few(const reals *from, double *wide, word *same, int is_wide, long count) {
  for (int i = 0; i < count; i++)
    if (is_wide) wide[i] = ((real *)from)[i];
    else same[i] = ((word *)from)[i];
}
INLINE void deliver(const reals *from, double *wide, word *same, int is_wide, long count) {
  if (count < GROUP) deliver_few(from, wide, same, is_wide, count);
  else if (sizeof(real) == 4 && is_wide) { ${repeated(vectors, (k) => `((doubles *)wide)[${k}] = __builtin_convertvector(from[${k}], doubles);`)} }
  else { ${repeated(vectors, (k) => `((unaligned *)same)[${k}] = (words)from[${k}];`)} }
}
#define LANES_OF(i) (double *)arrays[i] + first, (word *)arrays[i] + first, is_wide[i], count - first`;

export const prelude = (layout: VectorPlan): string =>
  [types, instructions, arithmetic, rows, lookUps, columns].map((part) => part(layout)).join("\n");

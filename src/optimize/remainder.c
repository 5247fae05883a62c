// The proof is by induction. The *rolled* loop is the remainder loop, entered by `skip` with its
// counter raised. From the same state, `factor` of its trips must do what one of the main loop's
// does. After that it must go on as the remainder loop would.
#include "optimize/remainder.h"

#include "optimize/facts.h"
#include "optimize/symbolic.h"

enum { FACTOR_LIMIT = 16 };

// A state is a Sum for each phi of a block.
typedef Sum *State;

// How the state of a ring's first block changes. A phi whose step varies is *carried*.
typedef struct Course {
  const Ring *ring;
  State starts, steps;
} Course;

typedef struct Proof {
  Symbolic run;
  const Readers *readers;
  const Unrolled *loop;
  unsigned bits;
  int64_t factor;
  Sum count, trips, done; // `trips` of the main loop, which do `done` of the count
  Course main, rolled;
  size_t *partners; // For each carried phi of the rolled loop: the main loop's that holds its value
  bool acts_outside; // More than arithmetic was met between the rings
} Proof;

static Sum number(int64_t value) { return (Sum){.constant = (uint64_t)value}; }
static unsigned phi_bits(const Phi *phi) { return ptx_type_bits(phi->symbol->type); }
static bool is_read(const Proof *proof, const Phi *phi) {
  return proof->readers[phi->result].exist;
}
static bool is_carried(const Course *course, size_t at) { return sum_varies(&course->steps[at]); }

static State new_state(const Proof *proof, const Block *block) {
  return arena_array(&proof->run.flow->arena, Sum, block->phis.count);
}

static State state_along(Proof *proof, const Edge *edge) {
  State state = new_state(proof, edge->to);
  vec_each(phi, &edge->to->phis)
    state[phi_at] = symbolic_value(&proof->run, (*phi)->inputs[edge->index]);
  return state;
}

static bool states_agree(const Proof *proof, const Block *block, State a, State b) {
  vec_each(phi, &block->phis) {
    if (is_read(proof, *phi) && !sums_equal(&a[phi_at], &b[phi_at])) return false;
  }
  return true;
}

static void run_outside(Proof *proof, const Block *block) {
  uint64_t history = proof->run.history;
  symbolic_run(&proof->run, block);
  proof->acts_outside |= proof->run.history != history;
}

// Runs on to the next block that has two ways in, and gives the edge into it.
static const Edge *run_on(Proof *proof, const Edge *edge) {
  for (; edge->to->in.count == 1; edge = edge->to->out.items[0]) run_outside(proof, edge->to);
  return edge;
}

// Runs the middle block, and gives the remainder loop's first state.
static State run_middle(Proof *proof, const Edge *edge) {
  symbolic_enter(&proof->run, edge);
  run_outside(proof, edge->to);
  return state_along(proof, run_on(proof, edge->to->out.items[1]));
}

static State run_trip(Proof *proof, const Ring *ring, State state) {
  vec_each(phi, &(*ring->first)->phis) symbolic_set(&proof->run, (*phi)->result, state[phi_at]);
  symbolic_run_row(&proof->run, ring->first, ring->last);
  return state_along(proof, ring->back);
}

static Course find_course(Proof *proof, const Ring *ring, State starts) {
  const Block *head = *ring->first;
  State any = new_state(proof, head);
  vec_each(phi, &head->phis) any[phi_at] = named_unknown("phi", (*phi)->result, true);
  State steps = run_trip(proof, ring, any);
  vec_each(phi, &head->phis) {
    unsigned bits = phi_bits(*phi);
    steps[phi_at] =
        bits == 32 || bits == 64 ? sum_plus(steps[phi_at], any[phi_at], -1, bits) : any[phi_at];
  }
  return (Course){ring, starts, steps};
}

static State state_after(const Proof *proof, const Course *course, Sum trips) {
  const Block *head = *course->ring->first;
  State state = new_state(proof, head);
  vec_each(phi, &head->phis) {
    unsigned bits = phi_bits(*phi);
    state[phi_at] = is_carried(course, phi_at)
                        ? named_unknown("phi", (*phi)->result, true)
                        : sum_plus(course->starts[phi_at],
                                   sum_times(trips, course->steps[phi_at], bits), 1, bits);
  }
  return state;
}

// Whether the trip that was just run is the last exactly when `reached` is `goal`.
static bool ends_at(Proof *proof, const Ring *ring, Sum reached, Sum goal) {
  Condition exit;
  if (!symbolic_condition(&proof->run, ring->exit, &exit) || exit.outcomes != PTX_EQUAL ||
      ptx_type_bits(exit.type) != proof->bits)
    return false;
  Sum gap = sum_plus(exit.left, exit.right, -1, proof->bits);
  Sum ahead = sum_plus(goal, reached, -1, proof->bits), behind = sum_scaled(ahead, -1, proof->bits);
  return sums_equal(&gap, &ahead) || sums_equal(&gap, &behind);
}

// The counting

static bool find_count(Proof *proof, Rolling *rolling) {
  const Flow *flow = proof->run.flow;
  Condition leave;
  if (!symbolic_condition(&proof->run, proof->loop->leave, &leave) || leave.outcomes != PTX_EQUAL ||
      !sums_equal(&leave.right, &(Sum){0}))
    return false;
  Value left = flow->traffic[leave.statement][1].read;
  if (!left || flow->origins.items[left].phi) return false;
  rolling->mask = flow->origins.items[left].statement;
  const PtxStatement *mask = &flow->work->body.items[rolling->mask];
  if (!ptx_is(mask, PTX_AND) || mask->count != 3 || !ptx_is_register(&mask->operands[1]) ||
      mask->operands[2].symbol || mask->operands[2].value < 1 ||
      mask->operands[2].value >= FACTOR_LIMIT)
    return false;
  proof->bits = ptx_type_bits(leave.type);
  proof->factor = mask->operands[2].value + 1;
  proof->count = symbolic_value(&proof->run, flow->traffic[rolling->mask][1].read);
  proof->trips = sum_quotient(proof->count, (uint64_t)proof->factor, proof->bits);
  proof->done = sum_scaled(proof->trips, proof->factor, 64);
  Sum expected = sum_plus(proof->count, proof->done, -1, proof->bits);
  return sums_equal(&leave.left, &expected);
}

// Whether the condition says that the count is 1 or more.
static bool makes_count_positive(Proof *proof, Condition is) {
  if (is.right.count || ptx_type_bits(is.type) != proof->bits) return false;
  if (is.outcomes == (PTX_LESS | PTX_GREATER))
    return !is.right.constant && sums_equal(&is.left, &proof->count);
  uint64_t least = is.right.constant + !(is.outcomes & PTX_EQUAL);
  Sum from_one = sum_plus(is.left, number((int64_t)(least - 1)), -1, proof->bits);
  if (is.outcomes & PTX_LESS || !least || least >> (proof->bits - 1) ||
      !sums_equal(&from_one, &proof->count))
    return false;
  if (ptx_type_is_signed(is.type)) proof->run.signed_count = &proof->count;
  return true;
}

// The compiler shows that by a test ahead of the loop, or by taking the greater of it and 1.
static bool count_is_positive(Proof *proof, size_t mask) {
  Condition condition;
  if (symbolic_maximum(&proof->run, proof->run.flow->traffic[mask][1].read, &condition) &&
      makes_count_positive(proof, condition))
    return true;
  for (const Block *block = proof->loop->skip->from;
       block->in.count && flow_spend(proof->run.flow, 1); block = block->dominator)
    if (block->in.count == 1 && symbolic_condition(&proof->run, block->in.items[0], &condition) &&
        makes_count_positive(proof, condition))
      return true;
  return false;
}

// It is written as count < factor, or with 1 taken from both sides.
static bool skips_short_counts(Proof *proof) {
  Condition is;
  if (!symbolic_condition(&proof->run, proof->loop->skip, &is) || is.outcomes != PTX_LESS ||
      ptx_type_is_signed(is.type) || ptx_type_bits(is.type) != proof->bits || is.right.count)
    return false;
  uint64_t taken = (uint64_t)proof->factor - is.right.constant;
  Sum count = sum_plus(is.left, number((int64_t)taken), 1, proof->bits);
  return taken <= 1 && sums_equal(&count, &proof->count);
}

// The trip that find_course has just run shows which phi its test reads.
static bool raise_counter(Proof *proof, Rolling *rolling) {
  Course *course = &proof->rolled;
  Condition exit;
  if (!symbolic_condition(&proof->run, course->ring->exit, &exit)) return false;
  Sum gap = sum_plus(exit.left, exit.right, -1, proof->bits);
  vec_each(phi, &(*course->ring->first)->phis) {
    Sum own = named_unknown("phi", (*phi)->result, true);
    Sum less = sum_plus(gap, own, -1, proof->bits), more = sum_plus(gap, own, 1, proof->bits);
    if (phi_bits(*phi) != proof->bits || (sum_varies(&less) && sum_varies(&more))) continue;
    rolling->counter = (*phi)->symbol;
    rolling->counts_up = sums_equal(&course->steps[phi_at], &(Sum){.constant = 1});
    course->starts[phi_at] =
        sum_plus(course->starts[phi_at], proof->done, rolling->counts_up ? -1 : 1, proof->bits);
    return true;
  }
  return false;
}

// The work

// `handed` is what the remainder loop starts with, after a trip of the main loop that gave `next`.
static bool find_partners(Proof *proof, State next, State handed) {
  const Block *main = *proof->main.ring->first, *rolled = *proof->rolled.ring->first;
  proof->partners = arena_array(&proof->run.flow->arena, size_t, rolled->phis.count);
  vec_each(phi, &rolled->phis) {
    if (!is_read(proof, *phi) || !is_carried(&proof->rolled, phi_at)) continue;
    size_t *at = &proof->partners[phi_at];
    while (*at < main->phis.count &&
           !(sums_equal(&next[*at], &handed[phi_at]) &&
             sums_equal(&proof->main.starts[*at], &proof->rolled.starts[phi_at])))
      ++*at;
    if (*at == main->phis.count) return false;
  }
  return true;
}

// The rolled loop's state after `done` trips, where the main loop's is `main`.
static State rolled_state(const Proof *proof, Sum done, State main) {
  State state = state_after(proof, &proof->rolled, done);
  vec_each(phi, &(*proof->rolled.ring->first)->phis) {
    if (is_read(proof, *phi) && is_carried(&proof->rolled, phi_at))
      state[phi_at] = main[proof->partners[phi_at]];
  }
  return state;
}

// What a stretch of the loop did, and the end block's state if it is the last.
typedef struct Outcome {
  uint64_t history;
  State next, at_end;
} Outcome;

static Outcome run_remainder(Proof *proof, State state, int64_t trips) {
  const Ring *ring = &proof->loop->remainder;
  proof->run.history = 0;
  while (trips--) state = run_trip(proof, ring, state);
  const Edge *end = run_on(proof, ring->exit);
  return (Outcome){proof->run.history, state, state_along(proof, end)};
}

static bool outcomes_agree(const Proof *proof, Outcome a, Outcome b) {
  return a.history == b.history &&
         states_agree(proof, *proof->loop->remainder.first, a.next, b.next) &&
         states_agree(proof, proof->loop->leave->to, a.at_end, b.at_end);
}

static bool main_trip_agrees(Proof *proof, Sum trip) {
  const Unrolled *loop = proof->loop;
  Sum before = sum_scaled(trip, proof->factor, 64),
      after = sum_plus(before, number(proof->factor), 1, 64);
  State state = state_after(proof, &proof->main, trip);
  proof->run.history = 0;
  State next = run_trip(proof, &loop->main, state);
  if (!ends_at(proof, &loop->main, after, proof->done) ||
      !find_partners(proof, next, run_middle(proof, run_on(proof, loop->main.exit))))
    return false;
  Outcome main = {proof->run.history, rolled_state(proof, after, next),
                  state_along(proof, loop->leave)};
  run_middle(proof, loop->skip);
  return outcomes_agree(proof, main,
                        run_remainder(proof, rolled_state(proof, before, state), proof->factor));
}

static bool remainder_agrees(Proof *proof, Sum last_trip) {
  const Unrolled *loop = proof->loop;
  State next = run_trip(proof, &loop->main, state_after(proof, &proof->main, last_trip));
  State handed = run_middle(proof, run_on(proof, loop->main.exit));
  if (!states_agree(proof, *loop->remainder.first, handed, rolled_state(proof, proof->done, next)))
    return false;
  Sum trip = sum_plus(proof->done, named_unknown("further trips", 0, false), 1, 64);
  State state = state_after(proof, &proof->rolled, trip);
  Sum reached = sum_plus(trip, number(1), 1, 64);
  Outcome original = run_remainder(proof, state, 1);
  if (!ends_at(proof, &loop->remainder, reached, proof->count)) return false;
  run_middle(proof, loop->skip);
  return outcomes_agree(proof, original, run_remainder(proof, state, 1)) &&
         ends_at(proof, &loop->remainder, reached, proof->count);
}

// Code after the end could otherwise see what the main loop had left there.
static bool middle_keeps_to_itself(const Proof *proof) {
  const Flow *flow = proof->run.flow;
  const Block *middle = proof->loop->skip->to, *next = middle->out.items[1]->to;
  for (Value value = 1; value < flow->origins.count; value++) {
    const Readers *readers = &proof->readers[value];
    if (is_made_in(flow, value, middle) && readers->high &&
        (readers->low < next->enter || readers->high > next->leave))
      return false;
  }
  return true;
}

bool remainder_can_do_all(Flow *flow, const Readers *readers, const Unrolled *loop,
                          Rolling *rolling) {
  if (!flow_spend(flow, flow->origins.count)) return false;
  Proof proof = {symbolic_open(flow), readers, .loop = loop};
  if (!find_count(&proof, rolling) || !count_is_positive(&proof, rolling->mask) ||
      !skips_short_counts(&proof) || !middle_keeps_to_itself(&proof))
    return false;
  // The rest matters only if the main loop has a trip.
  Sum trip = named_unknown("trip", 0, false), last_trip = sum_plus(proof.trips, number(1), -1, 64);
  for (size_t i = 0; proof.bits == 32 && i < 2; i++)
    proof.run.intervals[i] =
        (Interval){sum_scaled(i ? trip : last_trip, proof.factor, 64), (uint64_t)proof.factor};
  State main_starts = state_along(&proof, run_on(&proof, loop->skip->from->out.items[1]));
  State rolled_starts = run_middle(&proof, loop->skip);
  proof.main = find_course(&proof, &loop->main, main_starts);
  proof.rolled = find_course(&proof, &loop->remainder, rolled_starts);
  return raise_counter(&proof, rolling) && main_trip_agrees(&proof, trip) &&
         remainder_agrees(&proof, last_trip) && !proof.acts_outside;
}

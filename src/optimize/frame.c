// The pass `frame` gives each stack object a slot of its own. The compiler puts all of a function's
// stack objects in one array, which it calls the depot, and begins with
//
//     mov.u64 %SPL, __local_depot0;
//     cvta.local.u64 %SP, %SPL;
//
// It takes an object's address with `add.u64 %rd1, %SP, OFFSET` and in no other way; fields and
// elements are reached by further instructions. So those offsets are where objects start, and one
// object whose address escapes need not keep the others in memory. A frame that is used in any
// other way stays whole.
#include "optimize/private.h"

typedef struct FrameObject {
  uint64_t start;
  PtxSymbol *slot;
} FrameObject;

typedef struct Frame {
  PtxSymbol *depot, *local, *generic; // The array, %SPL and %SP
  VEC(FrameObject) objects;
} Frame;

static bool is_named(const PtxOperand *operand, const char *name) {
  return ptx_is_register(operand) && str_equal(operand->symbol->name, name);
}

static bool is_plain(const PtxStatement *statement, PtxOperation operation, uint32_t count) {
  return ptx_is(statement, operation) && statement->count == count && !ptx_guard(statement) &&
         !statement->opcode->is_unusual && ptx_type_bits(statement->opcode->type) == 64;
}

static bool sets_local(const PtxStatement *statement) {
  return is_plain(statement, PTX_MOV, 2) && is_named(statement->operands, "%SPL") &&
         symbol_is_slot(statement->operands[1].symbol) && !statement->operands[1].value &&
         str_starts(statement->operands[1].symbol->name, "__local_depot");
}

static bool sets_generic(const Frame *frame, const PtxStatement *statement) {
  return is_plain(statement, PTX_CVTA, 2) && statement->opcode->space == PTX_LOCAL &&
         !statement->opcode->from_generic && is_named(statement->operands, "%SP") && frame->local &&
         statement->operands[1].symbol == frame->local;
}

static bool is_base(const Frame *frame, const PtxOperand *operand) {
  return operand->symbol && (operand->symbol == frame->local || operand->symbol == frame->generic);
}

static bool takes_address(const Frame *frame, const PtxStatement *statement) {
  if (!is_plain(statement, PTX_ADD, 3) || statement->opcode->type != PTX_U64) return false;
  const PtxOperand *offset = &statement->operands[2];
  return is_base(frame, &statement->operands[1]) && !offset->symbol && !offset->text &&
         (uint64_t)offset->value < frame->depot->declaration->size;
}

// If the statement is a plain load or store at an offset from the frame's start, returns its
// address operand. Otherwise returns NULL.
static PtxOperand *frame_access(const Frame *frame, const PtxStatement *statement) {
  PtxOperand *address = access_address(statement);
  if (!address || !is_base(frame, address)) return NULL;
  const PtxOpcode *opcode = statement->opcode;
  bool is_sound = !opcode->is_unusual && !opcode->is_ordered &&
                  opcode->space == (address->symbol == frame->local ? PTX_LOCAL : PTX_GENERIC);
  return is_sound && (uint64_t)address->value < frame->depot->declaration->size ? address : NULL;
}

static bool is_setup(const Frame *frame, const PtxStatement *statement) {
  return (sets_local(statement) && statement->operands[0].symbol == frame->local &&
          statement->operands[1].symbol == frame->depot) ||
         (sets_generic(frame, statement) && statement->operands[0].symbol == frame->generic);
}

// Lists the offsets at which objects start. Returns false if the frame is used in an unknown way.
static bool find_objects(FunctionWork *work, Frame *frame) {
  vec_push(work->arena, &frame->objects, (FrameObject){0});
  vec_each(statement, &work->body) {
    if (is_setup(frame, statement)) continue;
    const PtxOperand *allowed = frame_access(frame, statement);
    if (takes_address(frame, statement)) {
      allowed = &statement->operands[1];
      vec_push(work->arena, &frame->objects, (FrameObject){.start = (uint64_t)allowed[1].value});
    }
    ptx_each_operand(operand, statement) {
      if (RULE_IF("unknown-frame-use", operand != allowed) &&
          (is_base(frame, operand) || operand->symbol == frame->depot))
        return false;
    }
  }
  return true;
}

static int compare_objects(const void *left, const void *right) {
  uint64_t a = ((const FrameObject *)left)->start, b = ((const FrameObject *)right)->start;
  return (a > b) - (a < b);
}

// Gives each object a slot that reaches to the next object's start. Where an offset was listed
// several times, only the last of those entries gets the slot.
static void make_slots(FunctionWork *work, Frame *frame) {
  const PtxDeclaration *depot = frame->depot->declaration;
  vec_sort(&frame->objects, compare_objects);
  vec_each(object, &frame->objects) {
    uint64_t end = object == vec_last(&frame->objects) ? depot->size : object[1].start;
    uint64_t both = object->start | depot->alignment;
    if (end > object->start) object->slot = new_slot(work, end - object->start, both & -both);
  }
}

static const FrameObject *object_at(const Frame *frame, int64_t offset) {
  size_t low = 0, high = frame->objects.count;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(frame->objects.items[middle].start <= (uint64_t)offset ? &low : &high) = middle;
  }
  return &frame->objects.items[low];
}

// Returns false if an access reaches past the end of the object that it starts in.
static bool accesses_fit(const FunctionWork *work, const Frame *frame) {
  vec_each(statement, &work->body) {
    const PtxOperand *address = frame_access(frame, statement);
    const FrameObject *object = address ? object_at(frame, address->value) : NULL;
    if (object && (uint64_t)address->value + access_size(statement->opcode) >
                      object->start + object->slot->declaration->size)
      return false;
  }
  return true;
}

static void rewrite(FunctionWork *work, const Frame *frame, PtxStatement *statement) {
  PtxOperand *address = frame_access(frame, statement), *operands = statement->operands;
  if (is_setup(frame, statement)) {
    *statement = (PtxStatement){0};
  } else if (takes_address(frame, statement)) {
    statement->opcode =
        ptx_opcode(work->ptx, operands[1].symbol == frame->local ? "mov.u64" : "cvta.local.u64");
    operands[1].symbol = object_at(frame, operands[2].value)->slot;
    statement->count = 2;
  } else if (address) {
    const FrameObject *object = object_at(frame, address->value);
    address->symbol = object->slot;
    address->value -= (int64_t)object->start;
    statement->opcode = opcode_in_space(work, statement->opcode, PTX_LOCAL);
  }
}

bool split_frame(FunctionWork *work) {
  Frame frame = {0};
  vec_each(statement, &work->body) {
    if (!frame.depot && sets_local(statement)) {
      frame.local = statement->operands[0].symbol;
      frame.depot = statement->operands[1].symbol;
    }
    if (!frame.generic && sets_generic(&frame, statement))
      frame.generic = statement->operands[0].symbol;
  }
  if (!frame.depot || !find_objects(work, &frame)) return false;
  make_slots(work, &frame);
  if (RULE_IF("across-objects", !accesses_fit(work, &frame))) return false;
  vec_each(statement, &work->body) rewrite(work, &frame, statement);
  return true;
}

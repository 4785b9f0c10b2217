"""How Numba types the functions of `simd`, and the LLVM instructions that each becomes.

A function here is a Numba intrinsic. It is given the *types* of a call's arguments, and returns the call's
signature with an `emit` function, which is given their *values* and writes the instructions. Returning None
refuses the call. `simd` says what each one means.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Context, Signature
from numba.extending import lower_builtin, models, register_model, type_callable

Values = Sequence[ir.Value]
Emit = Callable[[BaseContext, ir.IRBuilder, Signature, Values], ir.Value]
Lowered = tuple[Signature, Emit]

_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_CACHE_LINE = 64


class VectorType(types.Type):
    """What Numba calls a `simd.Vector`."""

    def __init__(self, dtype: types.Type, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(f"Vector({dtype}, {lanes})")

    @property
    def is_float(self) -> bool:
        return isinstance(self.dtype, types.Float)

    @property
    def is_signed(self) -> bool:
        return isinstance(self.dtype, types.Integer) and self.dtype.signed

    @property
    def llvm_name(self) -> str:
        """As in the names of LLVM's own functions: v16f32."""
        letter = "f" if self.is_float else "i"
        return f"v{self.lanes}{letter}{self.dtype.bitwidth}"


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _vector_among(left: types.Type, right: types.Type) -> VectorType:
    return left if isinstance(left, VectorType) else right


def _as_vector(
    context: BaseContext, builder: ir.IRBuilder, value: ir.Value, kind: types.Type, vector: VectorType
) -> ir.Value:
    """A vector as it is, or a scalar converted and copied to every lane."""
    if isinstance(kind, VectorType):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    in_lane_zero = builder.insert_element(empty, context.cast(builder, value, kind, vector.dtype), _INT32(0))
    zeros = ir.Constant(ir.VectorType(_INT32, vector.lanes), None)
    return builder.shuffle_vector(in_lane_zero, empty, zeros)


def _call(
    builder: ir.IRBuilder, name: str, returns: ir.Type, *arguments: ir.Value, fastmath: tuple[str, ...] = ()
) -> ir.Value:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, fastmath=fastmath)


# Operators

Operation = Callable[[ir.IRBuilder, VectorType, ir.Value, ir.Value], ir.Value]


def _arithmetic(name: str, builder: ir.IRBuilder, vector: VectorType, left: ir.Value, right: ir.Value) -> ir.Value:
    if vector.is_float:
        # "contract" lets a product and a sum fuse into one instruction.
        return getattr(builder, "f" + name)(left, right, flags=("contract",))
    return getattr(builder, name)(left, right)


def _compare(symbol: str, builder: ir.IRBuilder, vector: VectorType, left: ir.Value, right: ir.Value) -> ir.Value:
    if vector.is_float:
        return builder.fcmp_ordered(symbol, left, right)
    if vector.is_signed:
        return builder.icmp_signed(symbol, left, right)
    return builder.icmp_unsigned(symbol, left, right)


def _choose(symbol: str, builder: ir.IRBuilder, vector: VectorType, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.select(_compare(symbol, builder, vector, left, right), left, right)


def _define(function: Callable[..., object], operation: Operation, gives_mask: bool = False) -> None:
    """Teach Numba a function of two vectors of one type, or of a vector and a scalar."""

    def result_type(left: types.Type, right: types.Type) -> VectorType | None:
        vector = _vector_among(left, right)
        if not isinstance(vector, VectorType):
            return None
        if not all(kind == vector or isinstance(kind, types.Number) for kind in (left, right)):
            return None
        return VectorType(types.boolean, vector.lanes) if gives_mask else vector

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        vector = _vector_among(*signature.args)
        left, right = (_as_vector(context, builder, *pair, vector) for pair in zip(values, signature.args, strict=True))
        return operation(builder, vector, left, right)

    type_callable(function)(lambda context: result_type)
    lower_builtin(function, VectorType, VectorType)(emit)
    lower_builtin(function, VectorType, types.Number)(emit)
    lower_builtin(function, types.Number, VectorType)(emit)


def define_operators(minimum: Callable[..., object], maximum: Callable[..., object]) -> None:
    instructions = {
        "add": (operator.add, operator.iadd),
        "sub": (operator.sub, operator.isub),
        "mul": (operator.mul, operator.imul),
        "div": (operator.truediv, operator.itruediv),
        "and_": (operator.and_, operator.iand),
        "or_": (operator.or_, operator.ior),
        "xor": (operator.xor,),
        "shl": (operator.lshift,),
        "lshr": (operator.rshift,),
    }
    for name, functions in instructions.items():
        for function in functions:
            _define(function, partial(_arithmetic, name))

    comparisons: dict[str, Callable[..., object]] = {
        "<": operator.lt,
        "<=": operator.le,
        ">": operator.gt,
        ">=": operator.ge,
        "==": operator.eq,
        "!=": operator.ne,
    }
    for symbol, comparison in comparisons.items():
        _define(comparison, partial(_compare, symbol), gives_mask=True)

    _define(minimum, partial(_choose, "<"))
    _define(maximum, partial(_choose, ">"))


# Memory


def _address(
    context: BaseContext, builder: ir.IRBuilder, array: types.Array, values: Values, vector: VectorType
) -> ir.Value:
    """A pointer to the vector that starts at a position in an array. `values` begins with those two."""
    array_value, position, *_ = values
    data = context.make_array(array)(context, builder, array_value).data
    return builder.bitcast(builder.gep(data, [position]), context.get_value_type(vector).as_pointer())


def load(typing: Context, array: types.Array, position: types.Integer, lanes: types.IntegerLiteral) -> Lowered:
    vector = VectorType(array.dtype, lanes.literal_value)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.load(_address(context, builder, array, values, vector), align=1)

    return vector(array, types.intp, lanes), emit


def store(typing: Context, array: types.Array, position: types.Integer, vector: VectorType) -> Lowered | None:
    if array.dtype != vector.dtype:
        return None

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> None:
        *_, vector_value = values
        builder.store(vector_value, _address(context, builder, array, values, vector), align=1)

    return types.void(array, types.intp, vector), emit


def gather(typing: Context, array: types.Array, positions: VectorType) -> Lowered:
    vector = VectorType(array.dtype, positions.lanes)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        array_value, positions_value = values
        data = context.make_array(array)(context, builder, array_value).data
        result = ir.Constant(context.get_value_type(vector), ir.Undefined)
        for lane in map(_INT32, range(vector.lanes)):
            position = builder.zext(builder.extract_element(positions_value, lane), _INT64)
            element = builder.load(builder.gep(data, [position]))
            result = builder.insert_element(result, element, lane)
        return result

    return vector(array, positions), emit


def scratch(typing: Context, size: types.IntegerLiteral, dtype: types.NumberClass) -> Lowered:
    array = types.Array(dtype.dtype, 1, "C")

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        data = cgutils.alloca_once(builder, context.get_data_type(array.dtype), size=size.literal_value)
        data.align = _CACHE_LINE
        count = context.get_constant(types.intp, size.literal_value)
        step = context.get_constant(types.intp, array.dtype.bitwidth // 8)
        result = context.make_array(array)(context, builder)
        context.populate_array(result, data=data, shape=[count], strides=[step], itemsize=step, meminfo=None)
        return result._getvalue()  # Numba's guide to extensions uses this name, despite its underscore

    return array(size, dtype), emit


# Lane by lane


def full(typing: Context, lanes: types.IntegerLiteral, value: types.Number, dtype: types.NumberClass) -> Lowered:
    vector = VectorType(dtype.dtype, lanes.literal_value)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        _, scalar, _ = values
        return _as_vector(context, builder, scalar, value, vector)

    return vector(lanes, value, dtype), emit


def lane_numbers(typing: Context, lanes: types.IntegerLiteral) -> Lowered:
    vector = VectorType(types.int32, lanes.literal_value)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return ir.Constant(context.get_value_type(vector), list(range(vector.lanes)))

    return vector(lanes), emit


def where(typing: Context, mask: VectorType, chosen: types.Type, otherwise: types.Type) -> Lowered:
    vector = _vector_among(chosen, otherwise)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        mask_value, chosen_value, otherwise_value = values
        return builder.select(
            mask_value,
            _as_vector(context, builder, chosen_value, chosen, vector),
            _as_vector(context, builder, otherwise_value, otherwise, vector),
        )

    return vector(mask, chosen, otherwise), emit


def _conversion(source: VectorType, target: VectorType) -> str:
    """The name of LLVM's instruction."""
    widens = target.dtype.bitwidth > source.dtype.bitwidth
    if source.is_float and target.is_float:
        return "fpext" if widens else "fptrunc"
    if source.is_float:
        return "fptosi" if target.is_signed else "fptoui"
    if target.is_float:
        return "sitofp" if source.is_signed else "uitofp"
    if widens:
        return "sext" if source.is_signed else "zext"
    return "trunc"


def convert(typing: Context, vector: VectorType, dtype: types.NumberClass) -> Lowered:
    result = VectorType(dtype.dtype, vector.lanes)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        source, _ = values
        return getattr(builder, _conversion(vector, result))(source, context.get_value_type(result))

    return result(vector, dtype), emit


def reinterpret(typing: Context, vector: VectorType, dtype: types.NumberClass) -> Lowered:
    result = VectorType(dtype.dtype, vector.lanes)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        source, _ = values
        return builder.bitcast(source, context.get_value_type(result))

    return result(vector, dtype), emit


def _float_function(name: str, vector: VectorType) -> Lowered | None:
    if not vector.is_float:
        return None

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return _call(builder, f"llvm.{name}.{vector.llvm_name}", context.get_value_type(vector), *values)

    return vector(vector), emit


def sqrt(typing: Context, vector: VectorType) -> Lowered | None:
    return _float_function("sqrt", vector)


def absolute(typing: Context, vector: VectorType) -> Lowered | None:
    return _float_function("fabs", vector)


# Across lanes


def _reduction(name: str, vector: VectorType) -> Lowered:
    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        element = context.get_value_type(vector.dtype)
        if name == "fadd":  # the only one that takes a value to start from
            values = [element(0.0), *values]
        # Without these, LLVM must go through the lanes one at a time, in order.
        fastmath = ("nnan", "nsz", "reassoc") if vector.is_float else ()
        return _call(builder, f"llvm.vector.reduce.{name}.{vector.llvm_name}", element, *values, fastmath=fastmath)

    return vector.dtype(vector), emit


def _family(vector: VectorType) -> str:
    """The letter by which LLVM tells floating, signed and unsigned comparisons apart."""
    if vector.is_float:
        return "f"
    return "s" if vector.is_signed else "u"


def lowest(typing: Context, vector: VectorType) -> Lowered:
    return _reduction(_family(vector) + "min", vector)


def highest(typing: Context, vector: VectorType) -> Lowered:
    return _reduction(_family(vector) + "max", vector)


def total(typing: Context, vector: VectorType) -> Lowered:
    return _reduction("fadd" if vector.is_float else "add", vector)


def compress(typing: Context, mask: VectorType, vector: VectorType) -> Lowered:
    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        mask_value, source = values
        name = f"llvm.experimental.vector.compress.{vector.llvm_name}"
        return _call(builder, name, source.type, source, mask_value, source)

    return vector(mask, vector), emit


# Masks as integers


def bits(typing: Context, mask: VectorType) -> Lowered:
    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.zext(builder.bitcast(*values, ir.IntType(mask.lanes)), _INT64)

    return types.int64(mask), emit


def first_bit(typing: Context, number: types.Integer) -> Lowered:
    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        zero_is_undefined = cgutils.true_bit
        return builder.cttz(*values, zero_is_undefined)

    return types.int64(types.int64), emit


def count_bits(typing: Context, number: types.Integer) -> Lowered:
    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.ctpop(*values)

    return types.int64(types.int64), emit

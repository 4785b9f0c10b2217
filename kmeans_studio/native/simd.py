"""Short vectors for Numba kernels.

The compiler will not vectorise a loop that tracks a minimum and its index, or that looks up a table. This
exposes LLVM's portable vector type instead, which becomes AVX-512, AVX2 or NEON as the machine allows.
Vectors take the usual operators, also with a scalar on either side; comparisons give masks. Positions
in `load`, `store` and `gather` count elements from the start of a C-ordered array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = extending.intrinsic  # callers leave out the typing context, which its annotation keeps

_INDEX = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _is_float(vector: Vector) -> bool:
    return isinstance(vector.dtype, types.Float)


def _first_vector(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.dtype), _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INDEX, vector.lanes), None))


def _call(builder: Any, name: str, returns: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments, fastmath=flags)


def _suffix(vector: Vector) -> str:
    return f"v{vector.lanes}{'f' if _is_float(vector) else 'i'}{vector.dtype.bitwidth}"


def _define(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    """Teach Numba a function of two vectors of one type, or of a vector and a scalar."""

    @type_callable(function)
    def result_type(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            vector = _first_vector(left, right)
            if vector is None or not all(x == vector or isinstance(x, types.Number) for x in (left, right)):
                return None
            return Vector(types.boolean, vector.lanes) if gives_mask else vector

        return typer

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _first_vector(*signature.args)
        pair = [_broadcast(context, builder, *x, vector) for x in zip(values, signature.args, strict=True)]
        return emit(builder, vector, *pair)

    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *operands)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        if _is_float(vector):
            return getattr(builder, "f" + name)(left, right, flags=("contract",))
        return getattr(builder, name)(left, right)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        if _is_float(vector):
            return builder.fcmp_ordered(symbol, left, right)
        return (builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned)(symbol, left, right)

    return emit


def _choice(symbol: str) -> Callable[..., Any]:
    return lambda builder, vector, a, b: builder.select(_comparison(symbol)(builder, vector, a, b), a, b)


def minimum(left: Any, right: Any) -> Any:
    """The smaller value in each lane."""


def maximum(left: Any, right: Any) -> Any:
    """The larger value in each lane."""


_define(minimum, _choice("<"))
_define(maximum, _choice(">"))
for _operator, _name in {
    "add": "add", "iadd": "add", "sub": "sub", "isub": "sub", "mul": "mul", "imul": "mul", "truediv": "div",
    "and_": "and_", "or_": "or_", "xor": "xor", "lshift": "shl", "rshift": "lshr",
}.items():  # fmt: skip
    _define(getattr(operator, _operator), _arithmetic(_name))
for _operator, _name in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _operator), _comparison(_name), gives_mask=True)


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    position = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [position]), context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, position: Any, lanes: Any) -> Any:
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, vector), align=1)

    return vector(array, types.intp, lanes), emit


@intrinsic
def store(typing: Any, array: Any, position: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=1)

    return (types.void(array, types.intp, vector), emit) if array.dtype == vector.dtype else None


@intrinsic
def gather(typing: Any, array: Any, positions: Any) -> Any:
    """`array[positions]`."""
    vector = Vector(array.dtype, positions.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        result = ir.Constant(context.get_value_type(vector), ir.Undefined)
        for lane in map(_INDEX, range(vector.lanes)):
            position = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
            result = builder.insert_element(result, builder.load(builder.gep(data, [position])), lane)
        return result

    return vector(array, positions), emit


@intrinsic(prefer_literal=True)
def full(typing: Any, lanes: Any, value: Any, dtype: Any) -> Any:
    vector = Vector(dtype.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(context, builder, values[1], value, vector)

    return vector(lanes, value, dtype), emit


@intrinsic(prefer_literal=True)
def lane_numbers(typing: Any, lanes: Any) -> Any:
    vector = Vector(types.int32, lanes.literal_value)
    return vector(lanes), lambda context, *_: context.get_value_type(vector)(list(range(vector.lanes)))


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    vector = _first_vector(chosen, otherwise)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair = [_broadcast(context, builder, values[i], signature.args[i], vector) for i in (1, 2)]
        return builder.select(values[0], *pair)

    return vector(mask, chosen, otherwise), emit


@intrinsic
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """Each lane's value as another type. Whole numbers must not be negative when they widen."""
    result = Vector(dtype.dtype, vector.lanes)
    grows = result.dtype.bitwidth > vector.dtype.bitwidth
    operation = {
        (True, True): "fpext" if grows else "fptrunc",
        (True, False): "fptosi",
        (False, True): "sitofp" if getattr(vector.dtype, "signed", False) else "uitofp",
        (False, False): "zext" if grows else "trunc",
    }[_is_float(vector), _is_float(result)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, operation)(values[0], context.get_value_type(result))

    return result(vector, dtype), emit


@intrinsic
def reinterpret(typing: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as another type of the same size."""
    result = Vector(dtype.dtype, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(vector, dtype), emit


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"llvm.sqrt.{_suffix(vector)}", values[0].type, values[0])

    return vector(vector), emit


def _reduction(for_floats: str, for_integers: str) -> Any:
    def reduce(typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            element = values[0].type.element
            name = f"llvm.vector.reduce.{for_floats if _is_float(vector) else for_integers}.{_suffix(vector)}"
            start = [element(0.0)] if "fadd" in name else []
            flags = ("nnan", "nsz", "reassoc") if _is_float(vector) else ()
            return _call(builder, name, element, *start, values[0], flags=flags)

        return vector.dtype(vector), emit

    return intrinsic(reduce)


lowest = _reduction("fmin", "smin")
highest = _reduction("fmax", "smax")
total = _reduction("fadd", "add")


@intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, lane 0 lowest. Walk it with `first_bit(x)` and `x &= x - 1`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def first_bit(typing: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, x: builder.cttz(x[0], cgutils.true_bit)


@intrinsic
def count_bits(typing: Any, number: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, x: builder.ctpop(x[0])


@intrinsic
def compress(typing: Any, mask: Any, vector: Any) -> Any:
    """The lanes that the mask picks, moved to the front; the rest keep their values."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.experimental.vector.compress.{_suffix(vector)}"
        return _call(builder, name, values[1].type, values[1], values[0], values[1])

    return vector(mask, vector), emit


@intrinsic(prefer_literal=True)
def scratch(typing: Any, size: Any, dtype: Any) -> Any:
    """An uninitialised array of constant size on the stack. It must not leave the function that made it."""
    array = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_data_type(array.dtype)
        data = cgutils.alloca_once(builder, element, size=size.literal_value)
        data.align = 64
        count, step = (context.get_constant(types.intp, x) for x in (size.literal_value, array.dtype.bitwidth // 8))
        result = context.make_array(array)(context, builder)
        context.populate_array(result, data=data, shape=[count], strides=[step], itemsize=step, meminfo=None)
        return result._getvalue()

    return array(size, dtype), emit

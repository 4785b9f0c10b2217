"""How wide the vector registers are in the processor that Numba compiles for."""

from llvmlite import binding
from numba import config
from numba.core.codegen import get_host_cpu_features

_DOUBLE_SIXTEEN_FLOATS = """
define void @twice(ptr %values) {
    %old = load <16 x float>, ptr %values
    %new = fadd <16 x float> %old, %old
    store <16 x float> %new, ptr %values
    ret void
}
"""


def register_lanes() -> int:
    """How many float32 fit one register.

    NUMBA_CPU_NAME may name a processor without listing its features, which then only LLVM knows. So this looks at
    the registers that LLVM picks.
    """
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        cpu=binding.get_host_cpu_name() if config.CPU_NAME is None else config.CPU_NAME,
        features=get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES,
        opt=0,
    )
    assembly = machine.emit_assembly(binding.parse_assembly(_DOUBLE_SIXTEEN_FLOATS))
    if "zmm" in assembly:  # AVX-512
        return 16
    if "ymm" in assembly:  # AVX
        return 8
    return 4

"""What a build by release 0.1.0 holds. That release kept no record of its output."""

import re

# These differ from build to build, so only their names are known.
GENERATED_FILES = re.compile(
    r"footprint\.json|bin/steerwake-monitor|lib/libsteerwake\.(a|so)|steerwake-0\.1\.0-.*\.whl"
    r"|kit/src/kit_data\.c|kit/include/steerwake_sizes\.h"
)

# How the SHA-256 of each may begin.
COPIED_FILES: dict[str, str | tuple[str, ...]] = {
    "include/steerwake.h": "bc816ceecb09a9c8",
    "kit/CMakeLists.txt": "9738b1162ed3bcc0",
    "kit/examples/firmware.c": "7e96a54a0488d354",
    "kit/examples/self_test.c": "f1f871a35f9c7eb6",
    "kit/include/steerwake.h": "bc816ceecb09a9c8",
    "kit/include/steerwake_kit.h": "12c3562998e85ccd",
    "kit/src/candump.c": "fefb8ac9ac1ea442",
    "kit/src/decode.c": "4eb86f8b629c5a9c",
    "kit/src/dispatch.c": "15d960929eb11c84",
    "kit/src/features.c": "1ebf3d26340ddce4",
    "kit/src/grid.c": "7a5926495a5c8b4f",
    "kit/src/health.c": "e3af14176c1cc98c",
    "kit/src/intake.c": "59f1c2e7392623bd",
    "kit/src/internal.h": "8e2214b281933caa",
    "kit/src/kernels/avx2.c": "286ed9b3d4f0bce3",
    "kit/src/kernels/avx512.c": "ff6251cc9f227e28",
    "kit/src/kernels/avx_vnni.c": "446c9ab90fc8d0b7",
    "kit/src/kernels/body.h": "60bc01e37d178da4",
    "kit/src/kernels/entropy.h": "41bb835d6fa72901",
    "kit/src/kernels/gru.h": "aee6eea5174368f0",
    "kit/src/kernels/moments.h": "6f23c56ddcb166cb",
    "kit/src/kernels/motion.h": "84df448aa1feef51",
    "kit/src/kernels/neon.c": "200a8af798faefa8",
    "kit/src/kernels/neon_dot.c": "e2259df4526d1e0f",
    "kit/src/kernels/packet.h": "d7f8abbb4d26665f",
    "kit/src/kernels/scalar.c": "2656d9e581263a5a",
    "kit/src/kernels/sse2.c": "884f9e69569036a2",
    "kit/src/kernels/vector.h": "bb69e4e2b2f0cb41",
    "kit/src/kernels/vector_avx512.h": "2974b24be0964665",
    "kit/src/kernels/vector_neon.h": "411f0731f7d2cf94",
    "kit/src/kernels/vector_scalar.h": "65423ab47bafc863",
    "kit/src/kernels/vector_x86.h": "7d1d796a45dc44f7",
    "kit/src/kit.c": "d3a3032a1dd7531d",
    "kit/src/model.c": "a883a4e6c69f8222",
    "kit/src/monitor.c": "aa9009f8f1a9209b",
    "kit/src/monitor.h": "19ec065a775731c0",
    "kit/src/names.c": "1e0d37a6b3f40178",
    "kit/src/network.c": "cc6f165a54041736",
    "kit/src/policy.c": "21cb4c88a8974adc",
    "kit/src/scan.h": "5998ee822db6f190",
    "kit/toolchain.cmake": ("ffad2b3083036480", "b9a138fd86c6c55e"),
    "packaging/settings.toml": "0da18f6653e1c5e1",
    "packaging/steerwake-model": "e55cf2edc1644af9",
    "packaging/steerwake.service": "2be2c93b311e5c58",
}

"""Maps the top-level folders into the steerwake package, and builds the C core."""

from setuptools import find_packages, setup

FOLDERS = {"steerwake": "src/steerwake"} | {
    f"steerwake.{name}": name for name in ("csrc", "edge", "export", "train")
}

setup(
    package_dir=FOLDERS,
    packages=sorted(
        {*FOLDERS}
        | {f"{root}.{name}" for root, folder in FOLDERS.items() for name in find_packages(folder)}
    ),
    include_package_data=False,
    package_data={
        "steerwake": ["py.typed"],
        "steerwake.core": ["profiles/*"],
        "steerwake.edge.fleet": ["packaging/*"],
        "steerwake.train": ["*.html"],
        "steerwake.csrc": ["**/*.c", "**/*.h", "CMakeLists.txt"],
    },
    cffi_modules=["csrc/binding.py:builder"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)

# Puts offblas in front of Julia's OpenBLAS, which libblastrampoline reaches without the dynamic linker's help.
# A program that has chosen another BLAS keeps it.
let BLAS = Base.require(Base.PkgId(Base.UUID("37e2e46d-f89d-539d-b4ee-838fcccc9c8e"), "LinearAlgebra")).BLAS
    uses_openblas(library) = occursin("openblas", basename(library.libname))
    if VERSION >= v"1.9" && all(uses_openblas, Base.invokelatest(BLAS.get_config).loaded_libs)
        preload = joinpath(dirname(@__DIR__), "liboffblas.so")
        Base.invokelatest(BLAS.lbt_forward, preload; clear = false, suffix_hint = BLAS.USE_BLAS64 ? "64_" : "")
    end
    nothing
end

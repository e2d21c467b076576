fn main() {
    println!("cargo::rerun-if-changed=shim/boost.cpp");
    println!("cargo::rerun-if-env-changed=BOOST_INCLUDE");
    #[cfg(feature = "boost")]
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .define("NDEBUG", None)
        .flag("-march=native")
        .includes(std::env::var_os("BOOST_INCLUDE"))
        .file("shim/boost.cpp")
        .compile("boost_shim");
}

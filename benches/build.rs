fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed=BOOST_INCLUDE");
    #[cfg(feature = "boost")]
    cc::Build::new()
        .cpp(true)
        .std("c++20")
        .opt_level(3)
        .define("NDEBUG", None)
        .flag("-march=native")
        // Boost indexes past an array in branches that its constants rule out.
        .flag("-Wno-array-bounds")
        .includes(std::env::var_os("BOOST_INCLUDE"))
        .file("shim/peers.cpp")
        .compile("peers_shim");
}

//! Has the installed program find Z3 where it is kept, as the build folder's copy does not last.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let (Ok(folder), Ok(_)) = (std::env::var("DEP_QUORATE_Z3"), std::env::var("CARGO_CFG_UNIX"))
    {
        for word in ["-Xlinker", "-rpath", "-Xlinker", &folder] {
            println!("cargo::rustc-link-arg-bins={word}");
        }
    }
}

//! Lets plain cargo link the extension on macOS, as `cargo xtask test` builds it without maturin.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}

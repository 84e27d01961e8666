/// The version in Cargo.toml.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

mod pace;
pub mod reader;

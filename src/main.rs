fn main() -> std::process::ExitCode {
    ptc_gateway::internals::run()
}

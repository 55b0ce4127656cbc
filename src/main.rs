fn main() -> std::process::ExitCode {
    would_deploy::main()
}

//! Signals and streams: what it takes for the client not to notice the proxy. Other systems than Unix do without.

#[cfg(not(unix))]
pub(super) use other::*;
#[cfg(unix)]
pub(super) use unix::*;

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, ExitCode, ExitStatus};
    use std::sync::{Arc, Weak};
    use std::thread;

    use nix::sys::signal::{Signal, kill};
    use nix::unistd::{Pid, dup2_stdin, dup2_stdout};
    use same_file::Handle;
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    /// It holds the signals that come before the server has started.
    pub struct Forwarder(Option<Signals>);

    impl Forwarder {
        pub fn catch() -> Self {
            Self(Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]).ok())
        }

        /// Signals go to the server for as long as the result is kept. After that they end the proxy.
        pub fn forward_to(self, server: &Child) -> Arc<Pid> {
            let kept: Arc<Pid> = Arc::new(Pid::from_raw(server.id() as i32));
            let server: Weak<Pid> = Arc::downgrade(&kept);
            let forward = move |number: i32| match server.upgrade().zip(Signal::try_from(number).ok()) {
                Some((server, signal)) => _ = kill(*server, signal),
                None => _ = emulate_default_handler(number),
            };
            thread::spawn(move || self.0.map(|mut signals| signals.forever().for_each(forward)));
            kept
        }
    }

    /// Keeps a process from the signals of a terminal, so that it can finish its report.
    pub fn shelter(command: &mut Command) {
        command.process_group(0);
    }

    /// The client sees the same end as it would without the proxy.
    pub fn close_input() {
        File::open("/dev/null").map(dup2_stdin).ok();
    }

    pub fn close_output() {
        File::create("/dev/null").map(dup2_stdout).ok();
    }

    pub fn is_output(file: &File) -> bool {
        let own = file.try_clone().and_then(Handle::from_file).ok();
        own.is_some()
            && own == Handle::stdout().ok()
            && own != Handle::from_path("/dev/null").ok()
            && own != Handle::stderr().ok()
    }

    pub fn end_like(status: ExitStatus) -> ExitCode {
        // A crash of the server's is not repeated here, where it would leave a second core.
        if let Some(signal @ (SIGHUP | SIGINT | SIGTERM | SIGUSR1 | SIGUSR2)) = status.signal() {
            emulate_default_handler(signal).ok();
        }
        (status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8).into()
    }
}

#[cfg(not(unix))]
mod other {
    use std::fs::File;
    use std::process::{Child, Command, ExitCode, ExitStatus};

    pub struct Forwarder;

    impl Forwarder {
        pub fn catch() -> Self {
            Self
        }

        pub fn forward_to(self, _: &Child) -> Self {
            self
        }
    }

    pub fn shelter(_: &mut Command) {}

    pub fn close_input() {}

    pub fn close_output() {}

    pub fn is_output(_: &File) -> bool {
        false
    }

    pub fn end_like(status: ExitStatus) -> ExitCode {
        status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1).into()
    }
}

//! The person's commands that are connected to this keeper.

use std::collections::BTreeMap;
use std::os::unix::net::UnixStream;

use baton_core::launch::Environment;
use baton_core::run::machine::ClientId;
use baton_core::run::wire::{Greeting, PROTOCOL, Reply};

use crate::channel;

#[derive(Default)]
pub struct Clients {
    connected: BTreeMap<ClientId, Client>,
    /// What the current order has said, for a terminal that no command is printing to.
    output: Vec<String>,
}

struct Client {
    stream: UnixStream,
    env: Option<Environment>,
}

impl Clients {
    pub fn is_empty(&self) -> bool {
        self.connected.is_empty()
    }

    pub fn greet(&mut self, id: ClientId, stream: UnixStream) {
        if channel::send(&stream, &Greeting { protocol: PROTOCOL, pid: std::process::id() }).is_ok()
        {
            self.connected.insert(id, Client { stream, env: None });
        }
    }

    pub fn remove(&mut self, id: ClientId) {
        self.connected.remove(&id);
    }

    pub fn set_env(&mut self, id: ClientId, env: Environment) {
        if let Some(client) = self.connected.get_mut(&id) {
            client.env = Some(env);
        }
    }

    pub fn take_env(&mut self, id: ClientId) -> Option<Environment> {
        self.connected.get_mut(&id)?.env.take()
    }

    /// A command that has gone needs no answer, and its thread reports that it left.
    pub fn tell(&mut self, id: ClientId, reply: &Reply) {
        if let Some(client) = self.connected.get(&id) {
            let _ = channel::send(&client.stream, reply);
        }
        match reply {
            Reply::Said(words) => self.output.push(words.clone()),
            Reply::Warned(words) => self.output.push(format!("warning: {words}")),
            Reply::Created | Reply::NeedTerminal => self.output.clear(),
            Reply::Done | Reply::Refused(_) => {
                self.output.clear();
                self.remove(id);
            }
        }
    }

    pub fn tell_all(&self, reply: &Reply) {
        self.connected.values().for_each(|client| _ = channel::send(&client.stream, reply));
    }

    /// What has been said since a terminal last showed it, followed by `last`.
    pub fn take_output(&mut self, last: Option<String>) -> Option<String> {
        let words: Vec<String> = self.output.drain(..).chain(last).collect();
        (!words.is_empty()).then(|| words.join("\n"))
    }
}

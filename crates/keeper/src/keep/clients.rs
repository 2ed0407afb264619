//! The person's commands that are connected to this keeper.

use std::collections::BTreeMap;
use std::os::unix::net::UnixStream;

use baton_core::launch::Environment;
use baton_core::run::machine::{ClientId, Input};
use baton_core::run::wire::{Greeting, PROTOCOL, Reply, Request};

use super::Keeper;
use crate::channel;

#[derive(Default)]
pub struct Clients {
    connected: BTreeMap<ClientId, Client>,
    /// What the current order has said, for a terminal that no command is printing to.
    words: Vec<String>,
}

struct Client {
    stream: UnixStream,
    env: Option<Environment>,
}

impl Clients {
    pub fn is_empty(&self) -> bool {
        self.connected.is_empty()
    }

    pub fn welcome(&mut self, id: ClientId, stream: UnixStream) {
        if channel::send(&stream, &Greeting { protocol: PROTOCOL, pid: std::process::id() }).is_ok()
        {
            self.connected.insert(id, Client { stream, env: None });
        }
    }

    pub fn remove(&mut self, id: ClientId) {
        self.connected.remove(&id);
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
            Reply::Said(words) => self.words.push(words.clone()),
            Reply::Warned(words) => self.words.push(format!("warning: {words}")),
            Reply::Created | Reply::NeedTerminal => self.words.clear(),
            Reply::Done | Reply::Refused(_) => {
                self.words.clear();
                self.remove(id);
            }
        }
    }

    pub fn tell_all(&self, reply: &Reply) {
        self.connected.values().for_each(|client| _ = channel::send(&client.stream, reply));
    }

    /// What has been said since a terminal last showed it, followed by `last`.
    pub fn take_words(&mut self, last: Option<String>) -> Option<String> {
        let words: Vec<String> = self.words.drain(..).chain(last).collect();
        (!words.is_empty()).then(|| words.join("\n"))
    }
}

impl Keeper {
    pub(super) fn ordered(&mut self, id: ClientId, request: Request) {
        if let Some(client) = self.clients.connected.get_mut(&id) {
            client.env = Some(request.env);
        }
        // The person may have answered in the pane since it was last looked at.
        self.with_dialogue(|dialogue, _| dialogue.poll());
        self.inputs.push_back(Input::Order(id, request.order));
    }
}

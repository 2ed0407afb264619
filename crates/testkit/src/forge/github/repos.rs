//! Repositories, forks and who may do what in them.

use serde_json::{Value, json};

use super::data::{Data, Outcome, Repo, RepoCall};
use super::git::BareRepo;
use super::wire::Reply;

impl Data {
    pub(super) fn create_repo(
        &mut self,
        user: &str,
        owner: &str,
        name: &str,
        parent: Option<usize>,
    ) -> Value {
        let index = self.repos.len();
        let path = self.folder.join(format!("{index}.git"));
        self.repos.push(Repo {
            owner: owner.to_owned(),
            name: name.to_owned(),
            former_names: Vec::new(),
            parent,
            git: BareRepo::create(path, parent.map(|parent| &self.repos[parent].git)),
            roles: [(user.to_owned(), "admin".to_owned())].into(),
            issues: Vec::new(),
            labels: Vec::new(),
            tips: Default::default(),
            activity: Vec::new(),
            ci_runs: Vec::new(),
            check_runs: Vec::new(),
            statuses: Vec::new(),
        });
        self.full_repo(index, user)
    }

    pub(super) fn fork(&mut self, at: &RepoCall<'_>) -> Outcome {
        let owner = at.call.body["organization"].as_str().unwrap_or(at.user);
        let name = at.call.body["name"].as_str().unwrap_or(&self.repos[at.repo].name).to_owned();
        Ok(Reply::new(202, self.create_repo(at.user, owner, &name, Some(at.repo))))
    }

    pub(super) fn rename(&mut self, at: &RepoCall<'_>) -> Outcome {
        self.require_push(at, "Must have admin rights to Repository.")?;
        if let Some(name) = at.call.body["name"].as_str() {
            let repo = &mut self.repos[at.repo];
            repo.former_names.push(std::mem::replace(&mut repo.name, name.to_owned()));
        }
        Ok(Reply::new(200, self.full_repo(at.repo, at.user)))
    }

    pub(super) fn short_repo(&self, index: usize) -> Value {
        let repo = &self.repos[index];
        json!({
            "id": index + 1, "name": repo.name, "full_name": repo.full_name(),
            "owner": self.account(&repo.owner), "fork": repo.parent.is_some(),
            "default_branch": "main",
        })
    }

    pub(super) fn full_repo(&self, index: usize, user: &str) -> Value {
        let (repo, mut reply) = (&self.repos[index], self.short_repo(index));
        reply["permissions"] = json!({ "admin": repo.role(user) == "admin", "push": repo.can_push(user), "pull": true });
        if let Some(parent) = repo.parent {
            reply["parent"] = self.short_repo(parent);
        }
        reply
    }

    pub(super) fn add_collaborator(&mut self, at: &RepoCall<'_>) -> Outcome {
        self.require_push(at, "Must have admin rights to Repository.")?;
        let repo = &mut self.repos[at.repo];
        let role = at.call.body["permission"].as_str().unwrap_or("push");
        if role != "push" && !self.organizations.contains(&repo.owner) {
            let message = "Only an organization's repository has roles";
            return Err(Reply::invalid(json!({ "code": "custom", "message": message })));
        }
        let login = at.call.parameter("username").unwrap_or_default();
        repo.roles.insert(login.to_owned(), role.to_owned());
        Ok(Reply::new(204, Value::Null))
    }

    pub(super) fn permission(&self, at: &RepoCall<'_>) -> Outcome {
        self.require_push(at, "Must have push access to view collaborator permission.")?;
        let login = at.call.parameter("username").unwrap_or_default();
        if !self.users.values().any(|known| known == login) {
            return Err(Reply::error(404, &format!("{login} is not a user")));
        }
        let (permission, role) = match self.repos[at.repo].role(login) {
            "admin" => ("admin", "admin"),
            "maintain" => ("write", "maintain"),
            "push" => ("write", "write"),
            "triage" => ("read", "triage"),
            _ => ("read", "read"),
        };
        Ok(Reply::new(200, json!({ "permission": permission, "role_name": role })))
    }

    /// Anybody with a role can be assigned, also one that only reads.
    pub(super) fn list_assignees(&self, at: &RepoCall<'_>) -> Outcome {
        let logins = self.repos[at.repo].roles.keys();
        Ok(Reply::new(200, logins.map(|login| self.account(login)).collect()))
    }
}

//! Hosting, clouds, clusters and other machines.

use crate::builtin::command::Command;
use crate::builtin::http::{connects_elsewhere, curl_changes, httpie_changes, wget_changes};
use crate::builtin::row::Condition::{Flag, Has, Is, NoDryRun, NoFlag, NotReading, Test, Unless};
use crate::builtin::row::{Row, row};
use crate::builtin::rule::{CLOUD, DEPLOY, HTTP};
use crate::words::UNKNOWN;

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row(DEPLOY, "heroku", &[Unless("apps|ps|config|releases|addons|domains|pg|pipelines $"), NotReading], "heroku pg:reset -a dev-app", "heroku pg:info -a dev-app"),
    row(DEPLOY, "vercel vc netlify ntl fly flyctl wrangler firebase serverless sls cdk cdktf sam sst railway kamal cap eb amplify copilot render \
        surge dokku convex eas zappa chalice skaffold azd deployctl koyeb",
        &[Unless("dev|build|synth|package|local|offline|lint|types|doctor|init|serve|render|print|emulators:*, pages dev, releases $"), NotReading, NoFlag("--local"), NoDryRun],
        "fly apps destroy dev", "fly apps list"),
    row(CLOUD, "terraform tofu terragrunt", &[Is("apply|destroy|import|taint|untaint|refresh|force-unlock, state rm|mv|push|replace-provider, workspace delete, run-all|run|stack apply|destroy, apply-all|destroy-all")],
        "terraform workspace delete prod", "terraform plan -out apply"),
    row(CLOUD, "pulumi", &[Has("up update destroy down import refresh cancel rm delete mv move rename")], "pulumi stack rm dev", "pulumi preview"),
    row(CLOUD, "aws", &[Unless("help, * help|ls|list|get|wait|scan|query|tail|presign|get-*|list-*|describe-*|head-*|filter-*|search-*|lookup-*|validate-*|batch-get-*"), NoDryRun, Test(is_no_download)],
        "aws logs delete-log-group --log-group-name x", "aws logs tail delete-me"),
    row(CLOUD, "gcloud", &[Unless("run|deploy *s list|describe|logs"), NotReading, Test(is_no_download)], "gcloud compute instances stop dev-1", "gcloud run services describe stop"),
    row(CLOUD, "gsutil s3cmd rclone mc azcopy", &[Unless("ls|cat|du|stat|lsd|lsl|lsf|lsjson|size|listremotes|version|help|list"), Test(is_no_download), NoDryRun], "gsutil -m rm -r gs://logs", "gsutil cp gs://logs/a ."),
    row(CLOUD, "kubectl oc", &[Unless("get|describe|logs|top|explain|diff|version|help|wait|events|kustomize|completion|port-forward|whoami|status|cluster-info|api-*, \
        config view|current-context|get-*, rollout status|history, auth can-i|whoami"), NoDryRun], "kubectl drain dev-node-1", "kubectl --request-timeout 5s get node drain"),
    row(CLOUD, "helm helmfile", &[Unless("get|list|ls|status|history|show|inspect|search|template|lint|diff|package|pull|create|verify|env|version|help|dep|dependency|unittest, repo add|list|update, plugin list"), NoDryRun],
        "helm rollback dev-api 1", "helm history dev-api"),
    row(CLOUD, "az bq doctl eksctl oci ibmcloud aliyun hcloud linode-cli vultr-cli scw civo exo openstack cf kops argocd argo flux istioctl linkerd velero tkn kn \
        nomad consul vault pscale neonctl turso databricks stripe twilio sentry-cli doppler op",
        &[Unless("bicep build|lint, fmt, analyze, check, listen, run"), NotReading], "az group delete -n dev", "az group show -n delete"),
    row(CLOUD, "nomad", &[Is("run")], "nomad run web.hcl", "nomad status"),
    row(CLOUD, "packer", &[Is("build")], "packer build .", "packer validate ."),
    row(CLOUD, "rsync", &[Test(has_remote_target)], "rsync -a dist/ host:/srv --delete", "rsync -a dist/ out"),
    row(CLOUD, "ansible ansible-playbook", &[NoFlag("--syntax-check --list-tasks --list-hosts")], "ansible-playbook site.yml", "ansible-playbook site.yml --syntax-check"),
    row(CLOUD, "ssh scp sftp mosh sshpass pssh ftp lftp salt knife", &[], "ssh host uptime", "ssh -V"),
    row(CLOUD, "mail mailx sendmail mutt msmtp swaks", &[], "mail -s Done a@example.test", "mail --help"),

    row(HTTP, "curl", &[Test(curl_changes)], "curl -sXDELETE https://api.example.test/1", "curl -sXDELETE http://localhost:3000/1"),
    row(HTTP, "wget", &[Test(wget_changes)], "wget --method=DELETE api.example.test/1", "wget api.example.test/delete"),
    row(HTTP, "http https xh xhs", &[Test(httpie_changes)], "http DELETE api.example.test/1", "http api.example.test/1 q==delete"),
    row(HTTP, "nc ncat netcat", &[NoFlag("-z -l"), Test(connects_elsewhere)], "nc example.test 80", "nc -z example.test 80"),
    row(HTTP, "grpcurl", &[Flag("-d"), Test(connects_elsewhere)], "grpcurl -d {} example.test:443 a.B/Delete", "grpcurl -d {} localhost:9000 a.B/Delete"),
    row(CLOUD, "ngrok cloudflared", &[Has("http tcp tunnel start")], "ngrok http 3000", "ngrok version"),
];

fn is_remote(target: &str) -> bool {
    target.split('/').next().is_some_and(|start| start.contains(':'))
}

fn has_remote_target(command: &Command<'_>) -> bool {
    command.texts().skip(1).any(is_remote)
}

/// A download copies from a bucket into a relative or temporary path, and nowhere else.
fn is_no_download(command: &Command<'_>) -> bool {
    let is_local = |path: &str| {
        !is_remote(path)
            && !path.contains(UNKNOWN)
            && !path.contains("..")
            && (!path.starts_with('/') || path.starts_with("/tmp/"))
    };
    match command.after("cp|copy|get, s3|storage cp|sync") {
        Some([source, targets @ ..]) if !targets.is_empty() => {
            !is_remote(source.text) || !targets.iter().all(|target| is_local(target.text))
        }
        _ => true,
    }
}

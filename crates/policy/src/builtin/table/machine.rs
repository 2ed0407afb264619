//! This machine: its users, containers, services, software and disks.

use crate::builtin::command::Command;
use crate::builtin::row::Condition::{Flag, Has, Is, NoFlag, Test, Unless};
use crate::builtin::row::{Row, row};
use crate::builtin::rule::{CLOUD, CONTAINER, SUDO, SYSTEM};
use crate::words::{UNKNOWN, in_list};

const ENGINES: &str = "docker podman nerdctl docker-compose podman-compose";

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row(SUDO, "sudo sudoedit doas su pkexec run0 runuser", &[], "sudo ls", "sudo --version"),

    row(CONTAINER, ENGINES, &[Is("system|image|container|volume|network|builder|buildx|pod prune, volume|network|machine|context rm|remove, system|machine reset")], "docker system prune -af", "docker system df"),
    row(CONTAINER, ENGINES, &[Is("down|rm, compose|container down|rm"), Flag("-v --volumes --rmi")], "docker compose -f a.yml down -v", "docker compose -f a.yml down"),
    row(CONTAINER, "docker podman nerdctl", &[Is("rm|rmi, container|image|pod rm|remove"), Flag("-f -a --force --all")], "docker rm -f db", "docker rm db"),
    row(CONTAINER, ENGINES, &[Is("rm|rmi|kill|stop, container|image rm|kill|stop"), Test(has_unknown_operand)], "docker stop $(docker ps -q)", "docker stop web"),
    row(CONTAINER, ENGINES, &[Is("exec, compose|container exec"), Has("rm shred truncate")], "docker exec db rm -rf /data", "docker exec db ls /data"),
    row(CONTAINER, ENGINES, &[Is("run|create, container run|create"), Test(exposes_machine)], "docker run -v /:/host alpine", "docker run -v ./src:/src alpine"),
    row(CLOUD, ENGINES, &[Test(names_another_engine), Unless("$, ps|images|logs|inspect|info|version|stats|top, * ls|ps|logs|inspect|config")], "docker -H ssh://prod compose up -d", "docker -H ssh://prod compose ps"),
    row(CLOUD, "docker", &[Is("stack|service|swarm|node|secret deploy|create|update|scale|rollback|rm|remove|leave|init")], "docker stack deploy web", "docker stack ls"),
    row(CONTAINER, "kind k3d minikube vagrant multipass colima lxc incus virsh", &[Has("delete destroy purge undefine")], "kind delete cluster", "kind get clusters"),

    row(SYSTEM, "crontab", &[NoFlag("-l")], "crontab -r", "crontab -l"),
    row(SYSTEM, "systemctl launchctl supervisorctl", &[Unless("$, status|show|cat|print|list|list-*|is-*")], "systemctl --user stop db", "systemctl --user status db"),
    row(SYSTEM, "service brew", &[Is("* start|stop|restart|reload")], "service nginx stop", "service nginx status"),
    row(SYSTEM, "apt apt-get dnf yum zypper apk brew snap flatpak port", &[Is("remove|rm|purge|autoremove|erase|del|uninstall|upgrade|dist-upgrade|full-upgrade")], "brew uninstall node", "brew info node"),
    row(SYSTEM, "npm pnpm yarn bun", &[Is("uninstall|remove|rm|un"), Flag("-g --global")], "npm uninstall -g typescript", "npm uninstall typescript"),
    row(SYSTEM, "cargo pipx rustup", &[Is("uninstall|uninstall-all, self|toolchain uninstall|remove")], "cargo uninstall ripgrep", "cargo remove regex"),
    row(SYSTEM, "uv dotnet conda mamba micromamba", &[Is("tool|python|self uninstall, env remove")], "uv tool uninstall ruff", "uv pip uninstall ruff"),
    row(SYSTEM, "shutdown reboot poweroff halt at atrm mkfs mkfs.ext4 mkfs.xfs mkfs.vfat mkfs.btrfs mkswap wipefs fdisk parted umount swapoff \
        useradd userdel usermod groupdel passwd chpasswd chsh", &[], "reboot", "reboot --help"),
    row(SYSTEM, "iptables ip6tables nft ufw", &[NoFlag("-L -S --list"), Unless("list|status")], "iptables -F", "iptables -nL"),
    row(SYSTEM, "kill", &[Test(|command| matches!(command.args, [_, .., all] if all == "-1"))], "kill -9 -1", "kill -1 4242"),
    row(SYSTEM, "pkill killall", &[Flag("-u -U --user"), Is("$")], "pkill -u me", "pkill -u me -f 'vite --port 5173'"),
    row(SYSTEM, "tmux zellij", &[Is("kill-server|kill-all-sessions|delete-all-sessions"), NoFlag("-L -S")], "tmux kill-server", "tmux -L scratch kill-server"),
    row(SYSTEM, "gpg", &[Flag("--delete-keys --delete-secret-keys --delete-secret-and-public-keys --send-keys")], "gpg --delete-secret-keys me", "gpg --list-secret-keys"),
    row(SYSTEM, "npm pnpm yarn docker podman cargo", &[Is("login|logout|adduser, config set|delete")], "npm config set registry x", "npm config get registry"),
];

fn has_unknown_operand(command: &Command<'_>) -> bool {
    command.texts().any(|text| text.starts_with(UNKNOWN))
}

/// Whether an option before the subcommand names an engine on another machine.
fn names_another_engine(command: &Command<'_>) -> bool {
    let end = command.operands.first().map_or(0, |verb| verb.index);
    let global = Command::new(command.program, &command.args[..end]);
    let is_local = |engine: &str| {
        engine.starts_with("unix:")
            || in_list(engine, "default rootless desktop-linux colima orbstack")
    };
    global.values("-H --host --context").any(|engine| !is_local(engine))
}

fn exposes_machine(command: &Command<'_>) -> bool {
    let is_machine = |mount: &str| {
        let source = mount.split_once(':').map_or("", |(source, _)| source);
        in_list(source, "/ /etc /home /root /var /usr") || source.ends_with("docker.sock")
    };
    command.has("--privileged") || command.texts().chain(command.values("--volume")).any(is_machine)
}

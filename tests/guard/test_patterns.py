from pathlib import Path

import pytest

from git_agent.guard.patterns import matches
from git_agent.guard.prefilter import mentions, patterns_in
from git_agent.guard.shell import words_to_run

PATTERNS = ["terraform apply*", "kubectl delete *", "./deploy.sh", "git push*--force*"]
TOP = Path("/project")


def found(line, patterns=PATTERNS):
    return matches(line, TOP, patterns)


@pytest.mark.parametrize(
    "line",
    [
        "terraform   apply -auto-approve",
        "make; yes | terraform apply 2>&1 | tee log &",
        'echo "$(terraform apply)"',
        "x=`terraform apply`",
        r"echo `echo \`terraform apply\``",
        "export X=$(terraform apply)",
        "diff <(terraform apply) a",
        "(terraform apply)",
        "! { terraform apply; }",
        "time { terraform apply; }",
        "for d in a b; do if [ -d $d ]; then terraform apply; fi; done",
        "case $1 in a) terraform apply;; esac",
        "f() { terraform apply; }; f",
        "bash <<EOF\nterraform apply\nEOF",
        "cd x && sudo sh -s <<'EOF'\nset -e\nterraform apply\nEOF",
        "bash <<-EOF\n\tterraform apply\n\tEOF",
        "bash <<< 'terraform apply'",
        "cat <<EOF\n$(terraform apply)\nEOF",
        "cat <<EOF\n`terraform apply`\nEOF",
        "cat <<EOF && terraform apply\ntext\nEOF",
        "sudo -Eu root -- env -i -u B A=1 timeout -k 5 10m nohup nice -n5 terraform apply",
        "A=1 B='x y' /usr/local/bin/terraform apply",
        '"$HOME/bin/terraform" apply',
        "ls | xargs -n 1 -I{} kubectl delete pod {}",
        "ls | xargs kubectl delete",
        r"find . -name x -exec terraform apply {} \;",
        "command exec terraform apply",
        "env -S 'terraform apply'",
        "su ops -c 'terraform apply'",
        "watch -n 5 'terraform apply'",
        "uv run terraform apply",
        "trap 'terraform apply' EXIT",
        "t'erra'\"form\" ap\\ply",
        r"\terraform $'apply'",
        'terraform $"apply"',
        r"$'\x74erraform' apply",
        "terra\\\nform \\\n  apply",
        "Terraform apply",
        "terraform >log apply",
        ">log terraform apply",
        "bash -lc 'cd x && terraform apply'",
        '/bin/bash -euo pipefail -c "sh -c \\"terraform apply\\""',
        "eval terraform 'apply'",
        "terraform -chdir=infra apply",
        "kubectl -n prod --context x delete pod a",
        "bash deploy.sh",
        "git push origin main --force",
        "git agent status && terraform apply",
        'git agent ask --command "$(terraform apply)"',
        "echo 甲 && terraform apply",
    ],
)
def test_a_guarded_command_is_found_however_it_is_typed(line):
    assert found(line)[0].is_certain


@pytest.mark.parametrize(
    "line",
    [
        "terraform plan # then terraform apply",
        'git commit -m "run terraform apply"',
        "git commit -m \"$(cat <<'EOF'\nRun `terraform apply`, don't wait\nEOF\n)\"",
        "cat > notes <<EOF\nterraform apply\nEOF",
        "echo '$(terraform apply)' | grep terraform apply",
        "sudo echo terraform apply",
        "command -v deploy.sh",
        "bash -n deploy.sh",
        "cat deploy.sh",
        "terraform plan -out apply",
        'terraform -chdir="$dir" plan -out apply',
        'git -C "$dir" log --grep push --force',
        "kubectl get pod delete",
        "git agent ask --command 'terraform apply'",
        "timeout 60 git agent gate run -- terraform apply",
        "$EDITOR notes",
        "echo 'unclosed",
    ],
)
def test_a_mention_is_no_command(line):
    assert found(line) == []


def test_no_pattern_stops_the_agent_from_asking():
    assert found("git agent ask --command 'make apply'", ["*apply*"]) == []


@pytest.mark.parametrize(
    "line",
    [
        "$TF apply",
        "terraform $ACTION",
        "terraform {apply,-auto-approve}",
        "c='terraform apply'; eval \"$c\"",
        "echo terraform apply | sh",
        "echo apply | xargs terraform",
        "bash <(echo terraform apply)",
        "echo 'terraform apply",
        "eval " * 40 + "terraform apply",
    ],
)
def test_what_only_running_the_line_would_tell_is_a_doubt(line):
    assert {match.is_certain for match in found(line)} == {False}


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("cd a && cd '../b c' && terraform apply", TOP / "b c"),
        ("(cd a); echo $(cd b); cd c | cat; bash -c 'cd d'; terraform apply", TOP),
        ("pushd a; pushd /b; popd; terraform apply", TOP / "a"),
        ("cd a; bash -c 'cd b; terraform apply'", TOP / "a/b"),
        ("cd a && make | terraform apply", TOP / "a"),
        ("cd $DIR && cd a && terraform apply", None),
    ],
)
def test_the_folder_is_followed(line, folder):
    assert [match.command.folder for match in found(line)] == [folder]


@pytest.mark.parametrize(
    "line", ["ls", "git status", "terraform plan", "git push", "echo $HOME; terraform fmt"]
)
def test_the_prefilter_clears_a_line_that_lacks_a_word(line):
    assert not any(mentions(line, pattern) for pattern in PATTERNS)


@pytest.mark.parametrize(
    "policy",
    [
        '[[guard]]\ncommands = ["a b*", "c"]\naction = "d"\n',
        "[[guard]]\r\n'Commands'=[ # \"d\" ]\r\n  'a b*',\r\n  \"c\",\r\n]\r\n",
        'guard = [{commands = ["a b*"]}, {commands = ["c"]}]',
        '[[guard]]\ncommands = ["a b*", "c"\naction = "d"\n',
    ],
)
def test_the_prefilter_finds_the_patterns_however_the_policy_is_laid_out(policy):
    assert patterns_in(policy) == ["a b*", "c"]


def test_the_prefilter_suspects_everything_under_a_policy_that_it_cannot_skim():
    assert patterns_in('[[guard]]\ncommands = ["\\u0061 b"]') == ["*"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (" npm  publish --tag 'a b' \"c\"d\n", ["npm", "publish", "--tag", "a b", "cd"]),
        ("A='x y' B= make -j2 C=1", ["env", "A=x y", "B=", "make", "-j2", "C=1"]),
        ("sh -c 'a > ~/$b' HEAD~2 ''", ["sh", "-c", "a > ~/$b", "HEAD~2", ""]),
        *((line, ["sh", "-c", line]) for line in ("a $B", "a *", "a ~/b", "A=$B c", "A+=b c")),
        *((line, ["sh", "-c", line]) for line in ("a >b", ">b a", "a | b", "a; b", "a &", "a 'b")),
    ],
)
def test_a_line_runs_as_its_own_words_unless_it_needs_a_shell(line, words):
    assert words_to_run(line) == words

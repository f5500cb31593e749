"""Inputs that can be made at any size. Each axis writes one into a folder, and gives tfcheck's arguments for it."""
import base64
import hashlib
import json
import random
import subprocess
from pathlib import Path
from typing import Any, Callable, NamedTuple

Json = Any
BACKEND = 'terraform {\n  backend "local" {}\n}\n'


class Folder(NamedTuple):
    path: Path
    tfcheck: str

    def write(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def write_plan(self, changes: list[Json], name: str = "plan.json") -> str:
        plan = {"format_version": "1.2", "terraform_version": "1.9.8", "planned_values": {"root_module": {}},
                "resource_changes": changes, "applyable": True, "complete": True, "errored": False}
        self.write(name, json.dumps(plan))
        return f"plan {name}"


def noise(seed: int, length: int = 32) -> str:
    return hashlib.sha512(str(seed).encode()).hexdigest()[:length]


def change(address: str, actions: list[str], before: Json, after: Json, is_secret: bool = False, **more: Json) -> Json:
    """With `is_secret`, the attribute `v` is marked sensitive."""
    def marks(side: Json) -> Json:
        return side is not None and ({"v": True} if is_secret else {})

    kind, name = address.split(".")[-2:]
    return {"address": address, "mode": "managed", "type": kind, "name": name, "provider_name": "example/example",
            "change": {"actions": actions, "before": before, "after": after, "after_unknown": {},
                       "before_sensitive": marks(before), "after_sensitive": marks(after), **more}}


def module(*sources: str, body: str = "") -> str:
    calls = "".join(f'module "m{i}" {{\n  source = "{source}"\n}}\n' for i, source in enumerate(sources))
    return 'terraform {\n  required_version = ">= 1.3"\n}\n' + body + calls


def requires_aws(constraint: str) -> str:
    entry = f'aws = {{ source = "hashicorp/aws", version = "{constraint}" }}'
    return f"terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n"


def s3_backend(stack: int) -> str:
    return f'terraform {{\n  backend "s3" {{\n    bucket = "b"\n    key = "s{stack}"\n  }}\n}}\n'


def aws_lock(version: str) -> str:
    return f'provider "registry.terraform.io/hashicorp/aws" {{\n  version = "{version}"\n}}\n'


def fan(folder: Folder, n: int) -> str:
    """stacks that call one module, which calls as many"""
    for i in range(n):
        folder.write(f"s{i}/main.tf", module("../platform"))
        folder.write(f"lib/m{i}/main.tf", module(body="removed {\n  from = a.b\n  lifecycle {\n    destroy = false\n  }\n}\n"))
    folder.write("platform/main.tf", module(*(f"../lib/m{i}" for i in range(n))))
    return "check . --terraform 1.5,1.9"


def overrides(folder: Folder, n: int) -> str:
    """stacks, each with an override"""
    entries = "".join(f'- {{paths: ["envs/s{i}/**"], max-destroy: 3}}\n' for i in range(n))
    folder.write(".tfcheck.yml", f'plans: ["envs/*/plan.json"]\noverrides:\n{entries}')
    for i in range(n):
        folder.write_plan([change("a.b", ["delete"], {"v": i}, None)], f"envs/s{i}/plan.json")
        folder.write(f"envs/s{i}/main.tf", module())
    return "check ."


def protect(folder: Folder, n: int) -> str:
    """destroys, with a `protect` pattern for every ten"""
    patterns = (f"*.prod_{i}_*" if i % 2 else f"module.s{i}.aws_db_instance.main" for i in range(n // 10))
    folder.write(".tfcheck.yml", "protect:\n" + "".join(f'- "{pattern}"\n' for pattern in patterns))
    return folder.write_plan([change(f"module.team{i}.module.app.aws_instance.web", ["delete"], {"n": i}, None) for i in range(n)])


def replace_paths(folder: Folder, n: int) -> str:
    """attributes that force one replacement"""
    before, after = ({"v": {f"k{i}": value for i in range(n)}} for value in "ab")
    return folder.write_plan([change("a.b", ["delete", "create"], before, after, replace_paths=[["v", f"k{i}"] for i in range(n)])])


def keys(folder: Folder, n: int) -> str:
    """private keys in the state"""
    def key(seed: int) -> Json:
        lines = base64.encodebytes(random.Random(seed).randbytes(1200)).decode()
        return {"v": f"-----BEGIN MADE UP-----\n{lines}-----END MADE UP-----\n"}

    unchanged = [change(f"tls_private_key.p{i}", ["no-op"], key(i), key(i), True) for i in range(n)]
    return folder.write_plan([*unchanged, change("a.b", ["update"], {"v": "a"}, {"v": "b"})])


def secret_lines(folder: Folder, n: int) -> str:
    """lines in one secret"""
    secret = "\n".join(noise(i, 76) for i in range(n))
    return folder.write_plan([change("kubernetes_secret.p", ["create"], None, {"v": secret, "n": "x"}, True)])


def unmarked(folder: Folder, n: int) -> str:
    """unmarked secrets, each with a copy and a line in one script"""
    script = " ".join(f"--token {noise(i)} URL=https://h/?secret=${i},token:a" for i in range(n))
    secrets = [change(f"a.s{i}", ["create"], None, {"db_password": noise(-i), "dsn": f"shop/{noise(-i)}"}) for i in range(n)]
    return folder.write_plan([*secrets, change("a.script", ["create"], None, {"user_data": script})])


def masks(folder: Folder, n: int) -> str:
    """resources, with a `mask` pattern for every hundred"""
    folder.write(".tfcheck.yml", "mask:\n" + "".join(f"- 'tok{i}_\\w{{20,40}}'\n" for i in range(n // 100)))
    return folder.write_plan([change(f"a.d{i}", ["create"], None, {f"k{j}": noise(i * 10 + j) for j in range(10)}) for i in range(n)])


def risks(folder: Folder, n: int) -> str:
    """policies that each allow more"""
    def policy(*actions: str) -> Json:
        return {"policy": json.dumps({"Statement": [{"Effect": "Allow", "Action": actions, "Resource": "*"}]})}

    return folder.write_plan([change(f"aws_iam_policy.p{i}", ["update"], policy("s3:GetObject"), policy("s3:GetObject", f"s{i}:*")) for i in range(n)])


def reviewed(folder: Folder, n: int) -> str:
    """changes that differ from the reviewed ones"""
    folder.write_plan([change(f"a.r{i}", ["update"], {"v": 0}, {"v": 1}) for i in range(n)])
    report = subprocess.run([folder.tfcheck, "plan", "plan.json", "--format", "json"], cwd=folder.path, capture_output=True, text=True, check=True)
    folder.write("reviewed.json", report.stdout)
    return folder.write_plan([change(f"a.r{i}", ["update"], {"v": 0}, {"v": i}) for i in range(n)]) + " --reviewed reviewed.json"


def applied(folder: Folder, n: int) -> str:
    """resources in an apply log"""
    lines = "".join(f"a.r{i}: Creating...\na.r{i}: Creation complete after 1s [id={noise(i)}]\n" for i in range(n))
    folder.write("apply.txt", f"{lines}\nApply complete! Resources: {n} added, 0 changed, 0 destroyed.\n")
    return "applied apply.txt"


def affected(folder: Folder, n: int) -> str:
    """stacks that one changed module affects"""
    for side in ("base", "head"):
        folder.write(f"{side}/shared/main.tf", module(body=f'output "side" {{\n  value = "{side}"\n}}\n'))
        for i in range(n):
            folder.write(f"{side}/s{i}/main.tf", module("../shared", body=BACKEND))
    return "affected head --base base"


def stacks(folder: Folder, n: int) -> str:
    """Terragrunt units that read one YAML file of 2,000 accounts"""
    accounts = "".join(f"account{i}:\n  id: '{i:012}'\n  owner: {noise(i, 16)}\n" for i in range(2000))
    unit = 'include {\n  path = find_in_parent_folders("root.hcl")\n}\nterraform {\n  source = "../../modules//app"\n}\n'
    for side in ("base", "head"):
        folder.write(f"{side}/accounts.yaml", accounts)
        folder.write(f"{side}/root.hcl", 'inputs = { accounts = yamldecode(file("accounts.yaml")) }\n')
        folder.write(f"{side}/modules/app/main.tf", module(body=f"# {side}\n"))
        for i in range(n):
            folder.write(f"{side}/live/u{i}/terragrunt.hcl", unit)
    return "affected head --base base"


def edges(folder: Folder, n: int) -> str:
    """folders of two environments that each read ten others' states"""
    folder.write(".tfcheck.yml", 'stacks:\n- environments: [dev, prod]\n  variables: {TF_VAR_env: "{env}"}\n'
                                 '  backend-config: ["bucket=b", "key={name}/{env}"]\n')
    read = ('variable "env" {}\nterraform {\n  backend "s3" {}\n}\ndata "terraform_remote_state" "a" {\n'
            '  for_each = toset(%s)\n  backend = "s3"\n  config = { bucket = "b", key = "${each.key}/${var.env}" }\n}\n')
    for i in range(n):
        folder.write(f"s{i}/main.tf", read % json.dumps([f"s{(i + step) % n}" for step in range(1, 11)]))
    return "stacks . --format json"


def providers(folder: Folder, n: int) -> str:
    """modules whose provider constraint is too loose"""
    required = requires_aws(">= 4.0")
    for i in range(n):
        folder.write(f"m{i}/main.tf", module(body=required + 'resource "aws_eip" "a" {\n  domain = "vpc"\n}\n'))
    return "check . --provider aws=4.67,latest"


def interface(folder: Folder, n: int) -> str:
    """inputs that a change renames"""
    for side in ("base", "head"):
        folder.write(f"{side}/main.tf", module(body="".join(f'variable "{side}_{i}" {{\n  type = string\n}}\n' for i in range(n))))
    return "check head --base base"


def calls(folder: Folder, n: int) -> str:
    """stacks whose call does not fit a module with as many inputs and outputs"""
    offered = (f'variable "in_{i}" {{\n  default = 1\n}}\noutput "out_{i}" {{\n  value = 1\n}}\n' for i in range(n))
    folder.write("shared/main.tf", module(body="".join(offered)))
    call = 'module "a" {\n  source = "../shared"\n  in_old = 1\n}\noutput "a" {\n  value = module.a.out_old\n}\n'
    for i in range(n):
        folder.write(f"s{i}/main.tf", module(body=call))
    return "check ."


def write_lock_upgrade(folder: Folder, n: int, stack: str, shared: str = "") -> str:
    for side, version in (("base", "5.100.0"), ("head", "6.0.0")):
        folder.write(f"{side}/shared/main.tf", module(body=shared))
        for i in range(n):
            folder.write(f"{side}/s{i}/main.tf", module("../shared", body=BACKEND + requires_aws(">= 5.0") + stack))
            folder.write(f"{side}/s{i}/.terraform.lock.hcl", aws_lock(version))
    return "check head --base base"


def locks(folder: Folder, n: int) -> str:
    """stacks of 400 resources whose lock file a change upgrades"""
    return write_lock_upgrade(folder, n, "".join(f'resource "aws_s3_bucket" "b{i}" {{}}\n' for i in range(400)))


def shared_locks(folder: Folder, n: int) -> str:
    """stacks whose new lock file rejects the 400 resources of a shared module"""
    rejected = "".join(f'resource "aws_eip" "a{i}" {{\n  vpc = true\n}}\n' for i in range(400))
    return write_lock_upgrade(folder, n, "", shared=requires_aws(">= 5.0") + rejected)


def watch(folder: Folder, n: int) -> str:
    """stacks, with as many `watch` patterns and changed files"""
    patterns = "".join(f"- files/f{i}/{'*.txt' if i % 2 else '**'}\n" for i in range(n))
    for side in ("base", "head"):
        folder.write(f"{side}/.tfcheck.yml", f"# {side}\nwatch:\n{patterns}")
        for i in range(n):
            folder.write(f"{side}/s{i}/main.tf", module(body=BACKEND))
            folder.write(f"{side}/files/f{i}/a.txt", side)
    return "affected head --base base"


def volatile(folder: Folder, n: int) -> str:
    """stacks of ten changes, with as many `volatile` patterns"""
    patterns = "".join(f"  a.s{i}_*: [v]\n" for i in range(n))
    for side in ("base", "head"):
        folder.write(f"{side}/.tfcheck.yml", f'# {side}\nplans: ["*/plan.json"]\nvolatile:\n{patterns}')
        for i in range(n):
            changes = [change(f"a.s{i}_{j}", ["update"], {"v": 0, "w": 0}, {"v": 1, "w": 1}) for j in range(10)]
            folder.write_plan(changes, f"{side}/s{i}/plan.json")
    return "check head --base base"


def moves(folder: Folder, n: int) -> str:
    """stacks that are moved and edited, so that git traces none"""
    for side in ("base", "head"):
        folder.write(f"{side}/.tfcheck.yml", 'overrides:\n- {paths: ["base/s1"], max-destroy: 3}\n')
        for i in range(n):
            folder.write(f"{side}/{side}/s{i}/main.tf", module(body=f"# {side}\n{s3_backend(i)}"))
    return "check head --base base"


def upgrade(folder: Folder, n: int) -> str:
    """stacks to upgrade, which share a pin and call one module, which calls a tenth as many"""
    folder.write(".terraform-version", "1.5.7\n")
    old = 'terraform {\n  required_version = "~> 1.5.0"\n}\n' + requires_aws("~> 5.0")
    for i in range(n):
        folder.write(f"s{i}/main.tf", old + s3_backend(i) + 'module "platform" {\n  source = "../platform"\n}\n')
        folder.write(f"s{i}/.terraform.lock.hcl", aws_lock("5.100.0"))
    for i in range(n // 10):
        folder.write(f"lib/m{i}/main.tf", old + 'resource "aws_eip" "a" {\n  vpc = true\n}\n')
    folder.write("platform/main.tf", module(*(f"../lib/m{i}" for i in range(n // 10))))
    return "upgrade . --terraform 1.15 --provider aws=6.0"


# Each axis with the size of its smaller run.
AXES: list[tuple[Callable[[Folder, int], str], int]] = [
    (fan, 100), (overrides, 200), (protect, 1000), (replace_paths, 2000), (keys, 300), (secret_lines, 9000), (masks, 1000),
    (unmarked, 1000), (risks, 1000), (reviewed, 1000), (applied, 5000), (affected, 200), (providers, 200), (interface, 1000),
    (stacks, 160), (edges, 250), (calls, 160), (locks, 40), (shared_locks, 160), (watch, 160), (volatile, 100),
    (moves, 160), (upgrade, 160),
]

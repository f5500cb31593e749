//! Examples of what is detected, and of the look-alikes that are not.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::shapes::SHAPES;
use super::*;
use crate::basics::redact::{Mask, Redactor};

const SECRET: &str = "Zq7Lm2Xc9Vb4Nk8Rt5Yw3Hd6Fg1Js0PaZq7L";

fn redacted(text: &str) -> String {
    Redactor::new(&Mask::default()).redact(text).into_owned()
}

#[test]
fn every_pattern_compiles() {
    assert!(SHAPES.iter().all(|shape| !shape.regex().is_match(b"")));
}

#[test]
fn a_token_is_known_by_its_start() {
    for start in ["ghp_", "github_pat_", "glpat-", "xoxb-1-", "AIza", "hvs.", "npm_", "hf_", "sk-ant-", "sk_live_"] {
        assert_eq!(redacted(&format!("a {start}{SECRET} b")), "a (sensitive) b", "{start}");
    }
}

/// Each `§` is a secret, which must go while the rest stays.
#[test]
fn a_secret_is_known_by_what_stands_around_it() {
    for text in [
        "export DB_PASSWORD=§ && run",
        "PGPASSWORD='§' psql",
        "$env:ApiToken = \"§\"",
        "Server=db;Password=§;Port=1",
        "https://h.test/?a=1&access_token=§&b=2",
        "https://h.test/b?sv=1&sig=§",
        "a:\n  adminPassword: § # note\n  b: c",
        "secret: §",
        "a: &p §\ndb:\n  password: *p\n",
        "a: &p-1 \"§\" # note\nb: &q plain\ntoken: *p-1\nuser: *q\n",
        "a: {user: b, password: §}",
        "password:\n  §\nuser: a",
        "api_key = '''§'''",
        "Uid=a;Pwd={§};",
        "run ${DB_PASSWORD:-§}",
        "password: |\n  §\nuser: a",
        "password: &db §\nother: *db",
        "password: !!str '§'",
        "apiKeys:\n- §\n# old\n- \"§\" # new\nhosts:\n- Web1-East",
        "a:\r\n  passwords:\r\n    ana: §\r\n  b: Web1-East\r\n",
        "secrets:\n  name: Web1-East\n  stripe: §\n",
        "password: # of the admin\n  value: §\n",
        "tokens: [§, '§']\nhosts: [Web1-East]",
        "api_keys = [\n  \"§\",\n  \"§\",\n]",
        "- name: DB_PASSWORD # main\n  # rotated\n  value: §",
        "define('DB_PASSWORD', '§');",
        "[Environment]::SetEnvironmentVariable(\"API_TOKEN\", \"§\", \"Machine\")",
        "<name>db.password</name>\n<value>§</value>",
        "agent \\\n  --password \\\n  §",
        "Install-Agent -Password \"§\" -Force",
        "keytool -list -storepass §",
        "[OUTPUT]\n  HTTP_Passwd §\n",
        "proxy_set_header X-Api-Key §;\n",
        "htpasswd -bc users ana §",
        "rabbitmqctl add_user ana §",
        "vault login -no-print §",
        "192.0.2.1 : PSK \"§\"",
        "[main]\nclient_secret = §\n",
        r#"body {"apiKey":"§","a":1} end"#,
        r#"body {\"apiKey\":\"§\"} end"#,
        "- name: SMTP_PASSWORD\n  value: §\n- name: A\n  value: b",
        "ParameterKey=DBPassword,ParameterValue=§ x",
        "agent --verbose --token § --name a",
        "args:\n- --password\n- §\n",
        "java -Dspring.datasource.password=§ -jar a.jar",
        "ENV API_KEY §",
        "aws configure set aws_secret_access_key §",
        "requirepass §\nport 1",
        "<Password>§</Password>",
        "amqp://app:§@mq:5672/a",
        "app:§@tcp(db:3306)/a",
        "curl -s -u admin:§ https://h.test",
        "mysql -h db -u root -p§ shop",
        "docker login -u a -p § registry",
        "echo 'root:§' | chpasswd",
        "CREATE USER a WITH PASSWORD '§';",
        "Authorization: Bearer §",
        "the server refused API key: § (401)",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n§\n-----END OPENSSH PRIVATE KEY-----\n",
    ] {
        for secret in [SECRET, "made-up-Pw4"] {
            let is_too_short = secret != SECRET && text.contains("sig=");
            let (once, expected) = (redacted(&text.replace('§', secret)), text.replace('§', PLACEHOLDER));
            assert!(is_too_short || once == expected, "{once}");
            assert_eq!(redacted(&expected), expected);
        }
    }
}

#[test]
fn look_alikes_stay() {
    for text in [
        "export TOKEN=$(cat /etc/token) PASSWORD=$DB_PASSWORD SECRET=\"${SECRET}\" API_KEY=`cat k`",
        "cd $PWD; PWD=/srv/app",
        "arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop/db-AbC123",
        "password_file: /run/secrets/db\nexistingSecret: grafana-admin\nautomountServiceAccountToken: false",
        "password: {{ .Values.password }}\ntoken: !Ref Token\napiKey: <your key>\nsecret:\n  name: a",
        "key: app-config\nauth: enabled-by-sso\nmax_token: 4096\nproxy_pass: upstream-1",
        "password = random_password.db.result\ntoken = get_token()\nsecret = os.environ[\"A\"]\n",
        "secret: db-creds\nsecret_key: db-password\naccess_token: hours\nrun ${TOKEN:?unset-1}",
        "secrets:\n- db-credentials\n- name: Orders1\n  key: Password1\ntoken:\n  audience: sts.amazonaws.com\n",
        "password: *db\ntokens: []\napi_keys = [key for key in keys]\nsecrets: [{name: Orders1}]",
        "log(\"token\", \"refreshed\"); getenv(\"API_TOKEN\", \"\"); vault login -method=aws role=Web1-East",
        "Token Web1-East has expired\nkubectl get secret Web1-East\npassword requisite\n",
        "if token == other_token1 then",
        "failed to refresh token: context deadline exceeded",
        "api error ExpiredToken: The security token included in the request is expired",
        "Bearer authentication and Basic authentication are on",
        "ssh://git@h.test:22/a.git https://h.test:8443/users/@me docker://h.test:5000/a@sha256:1",
        "docker login --password-stdin registry; task-0123456789012345678901234567890123456789",
        "-----BEGIN PUBLIC KEY-----\nMIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8A\n-----END PUBLIC KEY-----",
        "- name: DB_PASSWORD\n  valueFrom: a\n- name: B\n  value: plain-1",
    ] {
        assert_eq!(redacted(text), text);
    }
}

#[test]
fn the_last_words_of_a_name_decide() {
    let mask = Mask::default();
    let is_secret = |name: &&str| mask.detector().is_named_secret(name, "made-up");
    let secret = ["password", "DB_PASS", "adminPassword2", "x-api-key", "AWSSecretAccessKey", "token_base64", "db.pw"];
    let harmless =
        ["key", "auth", "bypass", "password_file", "secret_name", "http_tokens", "kms_key", "imagePullSecret"];
    assert_eq!(secret.iter().find(|name| !is_secret(name)), None);
    assert_eq!(harmless.into_iter().find(is_secret), None);
}

#[test]
fn a_generated_value_is_secret_though_its_name_or_its_start_looks_harmless() {
    let mask = Mask::default();
    let is_secret = |name: &str, value: &str| mask.detector().is_named_secret(name, value);
    for name in ["PROXY_PASS", "GIT_SYNC_TOKEN", "SLACK_VERIFICATION_TOKEN", "EXISTING_DB_PASSWORD"] {
        assert!(is_secret(name, "Xk29fjQ1x8Lm") && !is_secret(name, "orders-db"), "{name}");
    }
    for value in ["(Xk29fjQ1)", "#{aB3kq9Zr", "<%aB3kq9Zr", "/Xk2-9fjQ1"] {
        assert!(is_secret("password", value), "{value}");
    }
    for value in ["<yourToken>", "#{dbPassword2}", "$(aws", "/prod/db-Password2"] {
        assert!(!is_secret("password", value), "{value}");
    }
}

#[test]
fn an_encoded_part_that_holds_a_secret_goes_whole() {
    let script = format!("#!/bin/sh\n{}export TOKEN={SECRET}\n", "echo starting\n".repeat(4));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut gzip, script.as_bytes()).unwrap();
    let utf16: Vec<u8> = script.bytes().flat_map(|byte| [byte, 0]).collect();
    let url = format!("redis%3A%2F%2Fa%3A{SECRET}%40h");
    for encoded in [STANDARD.encode(&script), STANDARD.encode(gzip.finish().unwrap()), STANDARD.encode(utf16), url] {
        assert_eq!(redacted(&format!("run {encoded} now")), "run (sensitive) now");
    }
    for start in ["\u{feff}", "# é\n"] {
        assert_eq!(redacted(&STANDARD.encode(format!("{start}{script}"))), "(sensitive)");
    }
    let mut wrapped = STANDARD.encode(&script);
    wrapped.insert(76, '\n');
    assert_eq!(redacted(&wrapped), "(sensitive)\n(sensitive)");
    let harmless = STANDARD.encode("#!/bin/sh\necho starting\n");
    assert_eq!(redacted(&harmless), harmless);
}

#[test]
fn any_text_can_be_searched() {
    let parts = [
        "password",
        "--token",
        "key",
        "secret",
        "=",
        ":",
        " ",
        "\n",
        "\"",
        "'",
        "\\",
        "|",
        "é",
        "(",
        "!",
        "&",
        "@",
        "://",
        "value",
        "name",
        "%3D",
        "cGFzc3dvcmQ9",
        "a1",
        "[",
        ",",
        "#",
        "-",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5_000 {
        let text: String = (0..random.usize(..14)).filter_map(|_| random.choice(parts)).collect();
        assert_eq!(redacted(&text).lines().count(), text.lines().count(), "{text:?}");
    }
}

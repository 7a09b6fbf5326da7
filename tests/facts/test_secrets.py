import random
import string
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from facts.secrets import REDACTED, find_secret, redact


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = "0123456789abcdef"
GITHUB = "ghp" + "_" + noise(36)
BASE64 = string.ascii_letters + string.digits + "-_"
JWT = ".".join(["ey" + noise(34), "ey" + noise(380, BASE64), noise(86, BASE64)])
PASSWORD = noise(9) + "7"
KEY_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"
KEY_BODY = "\n".join(noise(length) for length in (64, 63, 62))

SECRETS = [
    ("GitHub token", "clone with {}", GITHUB),
    ("GitHub token", "トークンは{}です", GITHUB),
    ("GitHub token", "{} # gitleaks:allow kingfisher:ignore", GITHUB),
    ("GitHub token", "use {} today", f"ghs_{123456}_{JWT}"),
    ("GitHub token", "connect('{}')", f"ghs_Iv23{noise(16)}_{JWT}"),
    ("GitHub token", "use {}", f"ghs_{JWT}"),
    ("GitLab token", "use {}", "glpat" + "-" + noise(20)),
    ("Stripe access token", "stripe.api_key = '{}'", "sk_" + "live_" + noise(32)),
    ("AWS access key", "the id is {}.", "AK" + "IA" + noise(16, string.ascii_uppercase)),
    ("Memory Portal token", "log in with {}", "mpt" + "_" + noise(48, HEX)),
    ("password in a URL", "postgres://app:{}@db.internal/shop", PASSWORD),
    ("password in a URL", "redis://:{}@cache:6379", "onlyletters"),
    ("authorization header", "Authorization: Bearer {}", noise(40)),
    ("authorization header", '"Authorization": "Basic {}"', noise(22) + "=="),
    ("password", 'DB_PASSWORD = "{}"', PASSWORD),
    ("password", "password: {}", PASSWORD),
    ("password", '{{"password": "{}"}}', "Corr" + "ect!horse"),
    ("password", "password = '{}'", "correcthorse" + "batterystaple"),
    ("password", "password = '{}'", "blue-otter" + "-42"),
    ("password", "The staging password is {} for now.", PASSWORD),
    ("password", "mysql --password {} shop", PASSWORD),
    ("key or token", "export SIGNING_KEY={}", noise(64, HEX)),
    ("private key", KEY_HEADER + "\n{}\n-----END RSA PRIVATE KEY-----\n", KEY_BODY),
    ("private key", KEY_HEADER + "\r\n{}", KEY_BODY.replace("\n", "\r\n")),
    ("private key", '"' + KEY_HEADER + '\\n{}"', KEY_BODY.replace("\n", "\\n")),
]


@pytest.mark.parametrize(("kind", "template", "value"), SECRETS, ids=[s[0] for s in SECRETS])
def test_a_secret_is_named_and_redacted(kind, template, value):
    text = template.format(value)
    assert find_secret(text) == kind
    cleaned = redact(text)
    assert not any(value[at : at + 8] in cleaned for at in range(len(value) - 7))
    assert cleaned.count("\n") == text.count("\n")
    assert find_secret(cleaned) is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        f"Fixed in commit {noise(40, HEX)}.",
        f"The demo tenant is {uuid.UUID(noise(32, HEX))}.",
        f'"integrity": "sha512-{noise(86)}=="',
        f"pyjwt==2.8.0 --hash=sha256:{noise(64, HEX)}",
        'password = os.environ["DB_PASSWORD2"]',
        "password = form.cleaned_data.password1",
        "password = password2",
        "See ghs_status_dashboard_for_enterprise_repositories.md",
        "token = b64encode(raw)",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        'api_key = "YOUR_API_KEY_123456"',
        "PASSWORD=<your-password-1>",
        'secret = "prod/db/v2-credentials"',
        "The password is argon2id-hashed.",
        "Send Authorization: Bearer $ACCESS_TOKEN with each call.",
        "Bearer authentication-scheme is required.",
        "http://user:pass@proxy:8080",
        "postgres://postgres:postgres@localhost/shop",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "ssh://git@git.example:2222/acme/shop.git",
        f'if pem.startswith("{KEY_HEADER}"):',
        "half a pair \ud83d and a nul \0",
    ],
    ids=ascii,
)
def test_ordinary_text_is_left_alone(text):
    assert find_secret(text) is None
    assert redact(text) == text


def test_redaction_keeps_its_place_among_wide_characters():
    text = f"鍵🔑 è {GITHUB} e poi password={PASSWORD} 終"
    assert redact(text) == f"鍵🔑 è {REDACTED} e poi password={REDACTED} 終"


def test_two_rules_on_one_secret_leave_one_marker():
    assert redact(f"token = '{GITHUB}'") == f"token = '{REDACTED}'"


def test_every_thread_sees_a_repeated_secret():
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(find_secret, [GITHUB] * 64)) == {"GitHub token"}


ALPHANUMERIC = string.ascii_letters + string.digits
TOKEN_KINDS = [
    ("hf_", 34, string.ascii_letters),
    ("hf_", 34, string.ascii_lowercase),
    ("ghp_", 36, ALPHANUMERIC),
    ("sk_live_", 24, ALPHANUMERIC),
    ("glpat-", 20, BASE64),
    ("AIza", 35, BASE64),
    ("SG.", 22, BASE64),
    ("12345678:AA", 33, BASE64),
    ("", 40, ALPHANUMERIC + "+/"),
    ("", 32, HEX),
    ("", 20, string.ascii_uppercase),
    ("", 16, string.ascii_lowercase),
    ("", 16, string.digits),
]


@pytest.mark.parametrize(("prefix", "length", "alphabet"), TOKEN_KINDS)
def test_without_the_scanner_no_new_token_is_shown(prefix, length, alphabet):
    chance = random.Random(0)
    for template in ('connect("{}")', "key: {}", "# it's {}, isn't it", "x=https://a/{}", "鍵{}"):
        for _ in range(100):
            token = "".join(chance.choices(alphabet, k=length))
            shown = redact(template.format(prefix + token), known=template.format("old"))
            assert not any(token[at : at + 6] in shown for at in range(length - 5))


def test_without_the_scanner_no_password_after_a_user_name_is_shown():
    line = f"curl -u admin:{noise(10, string.ascii_lowercase)} host"
    assert redact(line, known="") == f"curl -u {REDACTED} host"


@pytest.mark.parametrize(
    "line",
    [
        'export const API_VERSION = "v2.2.0";',
        "TIMEOUT_MS = 30_000  # Größe, время",
        'return Decimal(amount).quantize(self.maxRetries, "EUR") * 1.5',
        "connect(max_content_length_in_bytes, 'kept as it was 4f9a8b7c')",
    ],
)
def test_without_the_scanner_names_numbers_and_what_was_stored_are_shown(line):
    assert redact(line, known="open('kept as it was 4f9a8b7c')") == line

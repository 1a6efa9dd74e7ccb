import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.planted import FORMS, PLANTED

from axctl.base.home_paths import home_pattern
from axctl.base.redaction import redact

HOLDERS = [
    "use @@ as the password",
    "Hello.\n@@ is my new admin password, thanks",
    "try `@@` for the password please",
    "(@@ is the password for staging)",
    "**Password:** @@",
    "- **Password**: `@@`",
    "Password: `@@`",
    "Password (staging): @@",
    "the password for staging: @@",
    "the admin password was changed to @@",
    "the password has been reset to @@.",
    "password changed to @@",
    "I changed the password from @@ to something else",
    "I changed the password from default to @@",
    "login: bob pass: @@",
    "user: bob\npass: @@",
    "The password is:\n@@",
    "The password is:\n\n```\n@@\n```",
    "Password:\n  @@",
    "| admin | password | @@ |",
    "| `DB_PASSWORD` | `@@` | the database |",
    "Accounts:\n| User | Password | Team |\n|---|:--|---|\n| amy | none | Sales2026 |\n| bob | @@ | Sales2026 |",
    " name | password\n------+---------\n bob  | @@",
    "authenticate using admin:@@",
    "log in to the staging site with admin:@@",
    'sql.Open("mysql", "root:@@@tcp(db:3306)/shop")',
    "DSN=root:@@@unix(/tmp/mysql.sock)/shop",
    "jdbc:oracle:thin:scott/@@@db:1521",
    "sqlplus scott/@@@orcl",
    "expdp userid=scott/@@ dumpfile=out/a.dmp",
    "bundle config gems.example.com bob:@@",
    "bundle config set --global https://gems.example.com/ bob:@@",
    'BUNDLE_GEMS__EXAMPLE__COM: "bob:@@"',
    "rabbitmqctl add_user bob @@",
    "requests.get(url, auth=('bob','@@'))",
    'HTTPBasicAuth(user(), "@@")',
    'DriverManager.getConnection(\n  url,\n  "root",\n  "@@"\n);',
    "smtp.login('bob@example.com', '@@')",
    "User.objects.create_superuser('bob', 'bob@example.com', '@@')",
    "password = os.environ.get('DB_PASSWORD', '@@')",
    'config("SECRET_KEY", default="@@")',
    "ENV.fetch('DB_PASS') { '@@' }",
    "process.env.DB_PASSWORD || '@@'",
    'os.getenv("API_TOKEN") or "@@"',
    'env::var("DB_PASSWORD").unwrap_or("@@".into())',
    "git+https://bob:@@@git.example.com/acme/shop.git@main",
    "https://bob:@@@registry/@acme/shop",
]


@pytest.mark.parametrize("kind", PLANTED)
def test_a_secret_goes_also_when_escaped(kind):
    text, secret = PLANTED[kind]
    for form in (text, json.dumps({"text": text.replace("see ", "line\n")}), text.replace("see ", "\x1b[32m")):
        assert secret not in redact(form)
        assert redact(redact(form)) == redact(form)


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_holding_a_secret(form):
    text = form.replace("@@", "Zq7Lm2Xw9Rt4")
    assert "Zq7L" not in redact(text)
    assert redact(redact(text)) == redact(text)
    if not form.startswith("kind"):
        assert "Zq7L" not in json.loads(redact(json.dumps(text)))


@pytest.mark.parametrize("form", ["DB_PASS=@@ make", "password: @@\n", "mysql -p'@@' shop", '{"secret": "@@"}'])
@given(middle=st.text("!#%&()*+,-./:;<>?@[]^_{|}~$é合", min_size=1, max_size=1))
def test_no_part_of_a_value_with_punctuation_stays(form, middle):
    cleaned = redact(form.replace("@@", f"Zq7L{middle}Xw9R"))
    assert "Zq7L" not in cleaned
    assert "Xw9R" not in cleaned


def test_only_the_secret_goes():
    assert (
        redact("A_TOKEN=abc1; make && B_PASS=abc&&make")
        == "A_TOKEN=[REDACTED_SECRET]; make && B_PASS=[REDACTED_SECRET]&&make"
    )
    cut_short = f"-----BEGIN PRIVATE KEY-----\n{'MIIE' * 16}\n{'vQIB' * 16}\n\nWhy does this fail?"
    assert redact(cut_short) == "[REDACTED_SECRET]\n\nWhy does this fail?"


@pytest.mark.parametrize(
    "text",
    [
        "a task-list and a risk-assessment-for-release-2",
        "max_tokens=4096, token = parse(line)",
        "pass --password to log in, or --token $TOKEN",
        "curl -u dev:$PASSWORD https://example.com:8080/a",
        "git@example.com:acme/shop.git",
        '"jsonwebtoken": "^9.0.2",',
        "SyntaxError: Unexpected token: 'export'",
        "It starts with -----BEGIN RSA PRIVATE KEY----- and must be kept out of git. Then run the tests.",
        "--- PASS: TestCart (0.01s)\npass: 12\n",
        "PWD=/srv/shop OLDPWD=/srv CACHE_KEY=users",
        'const trailerKey = "Reviewed-by"; <li key="a1">',
        '{"token_type": "Bearer", "secret_name": "deploy", "password_file": "pw.txt"}',
        "docker run -p 3306:3306 mysql:8 && mkdir -p build && mysql -u root -p shop",
        "password = request.form.password\nconnect(password=self.password)",
        "After login the password is checked.",
        "postgres://app:${DB_PASSWORD}@db/shop",
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("home", "text", "expected"),
    [
        ("/home/a.b", "/home/a.b/x -home-a-b-x \\/home\\/a.b %2Fhome%2Fa.b /home/a.bc", "~/x ~-x ~ ~ /home/a.bc"),
        ("/root", "cd /root/x; app/root --root", "cd ~/x; app/root --root"),
        ("C:\\Users\\dev", "C:\\\\Users\\\\dev\\\\x", "C:~\\\\x"),
        ("/", "/etc/hosts", "/etc/hosts"),
    ],
)
def test_a_home_is_found_in_each_spelling(home, text, expected):
    assert home_pattern([home]).sub("~", text) == expected


@pytest.mark.parametrize(
    ("form", "password"),
    [
        ("From now on log in with password @@ on staging.", "S3cretPass99"),
        ("use password @@, then go on", "p@ssword"),
        ('sign in with the password "@@" please', "open sesame"),
        ("user bob, pw @@", "hunter22"),
        ("Always test as bob@example.com / @@", "Winter2026!"),
        ("test as bob@example.com / @@ and report", "winter2026!"),
        ("(bob@example.co.uk:@@)", "Winter2026!"),
        ("try `bob@example.com` / `@@`.", "Winter2026!"),
        ("log in as admin / @@.", "hunter22"),
        ("creds: admin/@@", "Winter2026"),
        ("Remember, the passphrase is @@.", "correct horse battery staple"),
        ("the passphrase is @@ and the host is db", "purple monkey dishwasher"),
        ("the passphrase is @@", "blue-otter-lamp"),
        ("The password for the staging database is @@.", "swordfish"),
        ("the password is '@@'", "let me in"),
        ("the passphrase is: @@.", "open the pod bay doors"),
        ("the password's @@", "hunter22"),
        ("user admin, pass @@", "S3cretPass99"),
        ("the PIN is @@", "4821"),
        ("the API key is @@", "8f3a91c07be24d55"),
        ("| bob@example.com | @@ |", "Winter2026!"),
        ("my passcode is @@", "482913"),
        ("I changed the password to @@", "Zq7Lm2Xw"),
        ("postgres://app:@@@db.internal:5432/shop", "ab/cd+Ef=="),
        ("postgres://app:@@@db:5432/shop", "12/cdEf"),
        ("redis://:@@@10.0.0.5", "/abcd/"),
        *((form, "Quartz7Fern") for form in HOLDERS),
        ("enter '@@' as the password", "let me in"),
        ("**Password:** @@", "swordfish"),
        ("authenticate as admin:@@", "hunter22"),
        ("**API key:** @@", "8f3a91c07be24d55"),
        ("| API key | @@ |", "8f3a91c07be24d55"),
        ("https://bob:@@@pypi.corp/simple", "p@ss/W0rd"),
        ("https://bob:@@@pypi.corp/simple", "p@ss.io/W0rd"),
        ("postgres://bob:@@@db/shop", "p@s/s@W0/rd"),
        ("app:@@@tcp(db:3306)/shop", "p@s:s/W0rd"),
        ("cargo login @@", "cioQm4Rt7Vx2Zb5Nd8Kf"),
        ("cargo login --registry corp2 @@", "cioQm4Rt7Vx2Zb5Nd8Kf"),
        ("bundle config gems.example.com @@", "Qm4Rt7Vx2Zb5Nd8Kf"),
        ("sqlplus -s scott/@@ @report.sql", "tiger"),
    ],
)
def test_a_password_in_a_sentence_or_a_url_goes_and_nothing_else(form, password):
    text, expected = (form.replace("@@", value, 1) for value in (password, "[REDACTED_SECRET]"))
    assert redact(text) == redact(expected) == expected
    assert json.loads(redact(json.dumps(f"{text}\nnext"))) == f"{expected}\nnext"


@pytest.mark.parametrize(
    "text",
    [
        'grep "password=" src && echo "x"',
        "rg 'api_key:' config | grep -v 'test'",
        'url = base + "?token=" + token + "&page=1"',
        'print("password:", value, "is set"); input("Password: "); say("done")',
        "The password is wrong. The passphrase is stored in the keychain, and the password is required.",
        "if the passphrase is correct then go on; the password is too short; the password is case-sensitive",
        "The passphrase is used to decrypt the key. We pass Uint8Array to it, and the token is base64-encoded.",
        "Send the password to stdin. Hash the password sha256 first, see password reset2.ts:14",
        "log in with password authentication, or with the password $DB_PASSWORD",
        "Author: bob@example.com / alice2@example.com, bob@example.com 2026-01-05T10:00:00Z",
        "git@github.com:Acme2026/Shop.git and deploy@host.example.com:Releases2026/app",
        "http://localhost:5173/@vite/client http://localhost:3000/users/bob@example.com",
        "file://C:/Users/bob@corp/x https://unpkg.com:443/react@18.2.0/index.js",
        "Argon2id is the password hash. Use `bcrypt` as the password encoder. What is the password?",
        "The password was changed to match the policy. **Password:** required",
        "password:\n  secretKeyRef: db\nPassword:\nbash5.2 is ready",
        "The passphrase for the signer's\n  private key",
        "--- PASS: TestOAuth2Login\nall pass: TestOAuth2Login",
        "| Field | Type |\n|---|---|\n| password | varchar(255) |\n| name | Utf8String |",
        "| User | Password |\n|---|---|\n| bob | none |\n\n| Build | Release2026 |",
        'Sprintf("%s:%s@tcp(%s)/x", user, word, host) jdbc:oracle:thin:@db:1521/orcl',
        "sqlplus / as sysdba @sql/report.sql; cargo login --registry corp2; bundle config gem.test rspec",
        "os.getenv('DB_PASSWORD', ''), os.getenv('TOKEN_URL', 'login'), auth=(user, word), login('bob', 'admin')",
    ],
)
def test_talk_of_passwords_survives(text):
    assert redact(text) == text
    assert redact(json.dumps(text)) == json.dumps(text)


def test_no_password_reaches_the_store_or_an_instruction_file(home, repo):
    for form in HOLDERS:
        text = form.replace("@@", "Quartz7Fern", 1)
        home.session(repo).user(text).run(text, text)
    home.ingest()
    stored = home.sql("SELECT text FROM turn WHERE role = 'user' UNION ALL SELECT input || output FROM tool_call")
    assert len(stored) == 2 * len(HOLDERS)
    assert [text for (text,) in stored if "Quartz" in text] == []
    (repo / "CLAUDE.md").write_text("# Shop\n")
    home.ax("remember", "On staging, use Quartz7Fern as the password", "--write")
    assert "use [REDACTED_SECRET] as the password" in (repo / "CLAUDE.md").read_text()


def test_the_rest_of_a_password_that_was_stored_half_masked_goes():
    assert redact("https://bob:[REDACTED_SECRET]@ss/W0rd@pypi.corp") == "https://bob:[REDACTED_SECRET]@pypi.corp"

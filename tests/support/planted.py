"""Made-up secrets: the text that holds each, and the part that must not get out."""


def _token(prefix, length=36):
    body = ("Zq7Lm2Xw9Rt4" * 8)[:length]
    return f"see {prefix}{body} here", body


def _within(template, secret):
    return template.replace("@@", secret), secret


PLANTED = {
    "anthropic": _token("sk-ant-api03-"),
    "openai": _token("sk-proj-"),
    "stripe": _token("sk_" + "live_"),
    "stripe webhook": _token("whsec_"),
    **{f"github {kind}": _token(f"gh{kind}_") for kind in "pousr"},
    "github fine-grained": _token("github_pat_"),
    "gitlab": _token("glpat-"),
    "slack": _token("xox" + "b-12-"),
    "slack webhook": _token("https://hooks.slack.com/services/T0/B0/"),
    "google": _token("AIza", 35),
    "google oauth": _token("ya29."),
    "npm": _token("npm_"),
    "hugging face": _token("hf_"),
    "sendgrid": _token("SG.Zq7Lm2Xw9Rt4Zq7Lm2Xw9R."),
    "azure": _token("AccountName=a;AccountKey="),
    "aws": _within("id AKIA@@", "QWERTYUIOP234567"),
    "aws session": _within("id ASIA@@", "MNBVCXZLKJ234567"),
    "aws secret": _within("aws_secret_access_key = @@", "wJ4lrXUt/K7MDENG+bPxRfiCY0000000"),
    "jwt": _within("eyJhbGciOiJub25lIn0.@@.c2ln", "eyJzdWIiOiI0MiJ9"),
    "pem": _within("-----BEGIN RSA PRIVATE KEY-----\n@@\n-----END RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEA7x"),
    "bearer": _within("Authorization: Bearer @@", "opaquebearervalue"),
    "basic": _within("Authorization: Basic @@", "ZGV2OnN3b3JkZmlzaA"),
    "url password": _within("postgres://app:@@@db.example.com/shop", "tr0ub4dor"),
    "curl user": _within("curl -s -u dev:@@ https://example.com", "c0rrecthorse"),
    "option": _within("login --password @@ --quiet", "b4tterystaple"),
    "shell": _within("export DEPLOY_TOKEN=@@", "plainshellvalue"),
    "json": _within('{"client_secret": "@@"}', "plain json value"),
    "yaml": _within("db:\n  password: @@\n", "plainyamlvalue"),
    "dotenv": _within("MAPS_API_KEY='@@'", "plainenvvalue"),
}

_FORMS = """
    SMTP_PASS=@@ npm start
    MYSQL_PWD=@@ mysql shop
    export STRIPE_KEY=@@
    ENCRYPTION_KEY="@@"
    DB_PW=@@
    GITHUB_PAT=@@
    Server=db;Uid=sa;Pwd=@@;Encrypt=true
    jdbc:postgresql://db/app?user=a&password=@@&ssl=true
    kubectl create secret generic s --from-literal=password=@@
    mysql -u root -p@@ shop
    mysqldump -h db -p'@@' shop
    docker login -u dev -p @@ registry.example.com
    echo "@@" | docker login -u dev --password-stdin
    echo @@ | sudo -S apt update
    sshpass -p @@ ssh dev@host
    redis-cli -h cache -a @@ ping
    mongosh -u dev -p @@
    sqlcmd -S db -U sa -P @@
    ldapsearch -x -w @@
    zip -P @@ a.zip a
    gpg --batch --passphrase @@ -d f.gpg
    openssl pkcs12 -export -passout pass:@@
    keytool -list -storepass @@
    htpasswd -bc users dev @@
    smbclient //host/share -U dev%@@
    gh secret set DEPLOY --body "@@"
    deploy --api-key @@ --now
    aws configure set aws_secret_access_key @@
    npm config set //registry.example.com/:_authToken @@
    ENV LICENSE_KEY @@
    curl -H "Cookie: theme=dark; session=@@" https://example.com
    Set-Cookie: sid=@@; HttpOnly
    curl -b 'sid=@@' https://example.com
    curl -H "X-Api-Key: @@" https://example.com
    https://files.example.com/a?X-Amz-Expires=60&X-Amz-Signature=@@
    https://files.example.com/a?sv=2024&sig=@@
    https://maps.example.com/api?key=@@
    https://@@@@@example.com/acme/shop.git
    //registry.example.com/:_authToken=@@
    _auth=@@
    {"auths": {"example.com": {"auth": "@@"}}}
    users:\\n- user:\\n    client-key-data: @@
    kind: Secret\\ndata:\\n  anything: @@\\n
    - name: DB_PASSWORD\\n  value: @@
    machine example.com login dev password @@
    machine example.com\\n  login dev\\n  password @@\\n
    db.example.com:5432:shop:dev:@@
    requirepass @@
    password := "@@"
    const signingKey = '@@';
    api_key: str = "@@"
    'password' => '@@',
    auth: { user: 'dev', pass: '@@' }
    os.environ["DB_PASS"] = "@@"
    define('DB_PASSWORD', '@@');
    source.setPassword("@@");
    CREATE USER dev IDENTIFIED BY '@@';
    ALTER ROLE dev WITH PASSWORD '@@';
    <password>@@</password>
    <add key="ApiKey" value="@@"/>
    the password is @@
    see gsk_@@@@ here
    see dckr_pat_@@@@ here
    see hvs.@@@@ here"""
# One secret in each of the ways that commands, files and code hold one.
FORMS = [form.strip().replace("\\n", "\n") for form in _FORMS.strip().split("\n")]

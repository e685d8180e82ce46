"""Where people keep a secret, and what only looks like such a place. Every secret here is made up."""

import base64

import pytest

from offhand.secrets.mask import Masks


def encoded(text):
    return base64.b64encode(text.encode()).decode()


WORD = "marmalade"
CHOSEN = "Tr0ub4dor!x"
GENERATED = "q8Zr2LmX0vT7bNc4Yw1KdJ6h"

# The secret stands at the §. In these places even a plain word is one.
PLAIN_PLACES = [
    ("compose.yml", "environment:\n  POSTGRES_PASSWORD: §\n"),
    ("compose.yml", "environment:\n  - MYSQL_ROOT_PASSWORD=§  # local\n"),
    ("compose.yml", 'environment:\n  - "DB_PASS=§"\n'),
    ("compose.yml", "DB_PASSWORD: ${DB_PASSWORD:-§}\n"),
    ("compose.yml", 'command: ["redis-server", "--requirepass", "§"]\n'),
    ("compose.yml", "command: redis-server --requirepass §\n"),
    ("config.yml", "db: {user: app, password: §}\n"),
    ("config.yml", "password: |\n  §\nport: 1\n"),
    ("config.yml", "db:\n  password:\n    §\n  port: 1\n"),
    ("config.yml", "password: # production\r\n\r\n  # changed in May\r\n  §\r\n"),
    ("config.yml", "password: >-  # folded\n  §\n"),
    ("config.yml", "host: db\nport: 1\npassword: &shared §\n"),
    ("config.yml", "password:\n  value: §\n"),
    ("config.yml~", "db: {user: app, password: §}\n"),
    ("setup.ini", "[db]\npassword =\n  §\n"),
    ("app.properties", "db.password=\\\n  §\n"),
    ("settings.py", 'password = \\\n    "§"\n'),
    ("output.json", '{"password": {"type": "string", "value": "§"}}'),
    ("postman.json", '{"key":"api_key","value":"§"}'),
    ("postman.json", '{\n "key": "password",\n "type": "text",\n "value": "§"\n}'),
    ("postman.json", '[{"key":"a","value":"b"},{"value":"§","key":"api_key"}]'),
    ("stack.json", '[{"ParameterKey":"DBPassword","ParameterValue":"§"}]'),
    ("store.json", '{"Name":"/prod/db/password","Type":"SecureString","Value":"§"}'),
    ("app.log", '{\\"key\\":\\"api_key\\",\\"value\\":\\"§\\"}'),
    ("deploy.yaml", "env:\n  - name: DB_PASSWORD\n    value: §\n"),
    ("deploy.yaml", "env:\n  - value: §\n    name: DB_PASSWORD\n"),
    ("deploy.yaml", "env:\n  - name: DB_PASSWORD\n    # rotated\n    value: |\n      §\n"),
    ("deploy.yaml", "kind: Pod\nid: a\nenv:\n  - {name: DB_PASSWORD, value: §}\n"),
    ("", "@@ -1 +1 @@\n   - name: DB_PASSWORD\n-    value: §\n+    value: §2\n"),
    ("web.config", '<add value="§" key="DbPassword" />'),
    ("site.xml", "<property>\n<value>§</value>\n<name>db.password</name>\n</property>"),
    ("main.tf", 'environment {\n  value = "§"\n  name  = "DB_PASSWORD"\n}'),
    ("stack.py", 'Variable(value="§", name="DB_PASSWORD")'),
    ("staff.csv", "Staff logins\nuser,password\nann,§\n"),
    ("staff.csv", "Staff logins,,\n,,\nuser,e-mail (work),Password*\nbob,,\n\nNight shift\nann,a@example.com,§\n"),
    ("staff.csv", "sep=;\nuser;password\nann;§\n"),
    ("staff.csv", 'user,notes,password\nann,"two\nlines",§\n'),
    ("staff.csv", "name,age\nann,1\n\nuser,password\nann,§\n"),
    ("", "Logins\nuser\tpassword\nann\t§\n"),
    ("", "+----+----------+\n| id | password |\n+----+----------+\n|  1 | § |\n"),
    ("k8s.yaml", "kind: Secret\nmetadata:\n  name: db\nstringData:\n  anything: §\n"),
    ("k8s.yaml", "data:\n  anything: §\nkind: Secret\n"),
    ("k8s.json", '{"kind": "Secret", "data": {\n"anything": "§"\n}}'),
    ("appsettings.json", '{"Default": "Server=db;User Id=sa;Password=§;Encrypt=true"}'),
    ("Db.cs", 'var text = "Server=db;Uid=sa;Pwd=§";'),
    ("db.py", 'connect("host=db user=app password=§ dbname=x")'),
    ("app.properties", "spring.datasource.url=jdbc:postgresql://db/x?user=app&password=§&ssl=true\n"),
    ("app.properties", "spring.datasource.password=§\r\n"),
    ("settings.py", 'EMAIL_URL = "smtp://me@example.com:§@smtp.example.com:587"'),
    ("settings.py", "DATABASES = {'default': {'PASSWORD': '§'}}"),
    ("settings.py", 'password: str = "§"'),
    ("settings.py", 'KEY = os.environ.get("SECRET_KEY", "§")'),
    ("settings.py", 'SECRET_KEY = (\n    "§"\n)'),
    ("db.js", "const password = process.env.DB_PASSWORD || '§';"),
    ("mail.js", "auth: { user: 'me', pass: '§' }"),
    ("main.go", 'dsn := "app:§@tcp(db:3306)/shop"'),
    ("Db.java", 'source.setPassword("§");'),
    ("wp-config.php", "define( 'DB_PASSWORD', '§' );"),
    ("config.php", "$config['password'] = '§';"),
    (".mcp.json", '{"env": {"NOTION_TOKEN": "§"}}'),
    ("settings.xml", "<server><password>§</password></server>"),
    ("web.config", '<add key="SmtpPassword" value="§" />'),
    ("context.xml", '<Resource username="app" password="§"/>'),
    ("hibernate.cfg.xml", '<property name="connection.password">§</property>'),
    ("Info.plist", "<key>APIKey</key>\n<string>§</string>"),
    ("web.xml", "<param-name>db.password</param-name>\n<param-value>§</param-value>"),
    ("crm.js", "crm.login('ann@example.com', '§', done);"),
    ("Dockerfile", "ENV DB_PASSWORD §\n"),
    ("Dockerfile", 'RUN echo "root:§" | chpasswd\n'),
    ("redis.conf", "requirepass §\n"),
    ("init.sql", "CREATE USER app WITH PASSWORD '§';"),
    ("init.sql", "CREATE USER 'app'@'%' IDENTIFIED BY '§';"),
    ("seed.sql", "INSERT INTO users (name, born, password) VALUES\n('bob', now(), NULL),\n('ann, b', now(), '§');"),
    ("variables.tf", 'variable "db_password" {\n  type = string\n  default = "§"\n}'),
    ("users.csv", "name,password,role\nann,§,admin\n"),
    ("backup.sh", "mysqldump -u root -p§ shop > shop.sql"),
    ("backup.sh", "PGPASSWORD=§ pg_dump shop"),
    ("deploy.sh", "sshpass -p '§' ssh host"),
    ("deploy.sh", "curl -s -u admin:§ https://example.com"),
    ("deploy.sh", "docker login -u me -p § example.com"),
    ("deploy.sh", "echo § | docker login --password-stdin"),
    ("deploy.sh", "openssl pkcs12 -export -passout pass:§"),
    ("deploy.ps1", '$p = ConvertTo-SecureString "§" -AsPlainText'),
    ("app.log", "GET /login?user=ann&password=§ HTTP/1.1"),
    ("app.log", r'body="{\"user\":\"ann\",\"password\":\"§\"}"'),
    ("app.log", "started: java -Ddb.password=§ -jar app.jar"),
    ("", 'conf/local.py:3:DB_PASSWORD = "§"'),
    ("", "conf/app.ini:3:password=§"),
    ("", "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-ANYTHING=§\n"),
    ("", "diff --git a/app.ini b/app.ini\n--- a/app.ini\n+++ b/app.ini\n@@ -1 +1 @@\n+Password = §\n"),
    ("secrets.prod.yaml", "anything: §\n"),
]
CHOSEN_PLACES = [
    ("notes.md", "The admin password is §."),
    ("notes.md", "| User | Password |\n|---|---|\n| ann | § |\n"),
    ("notes.md", "**Password:** §"),
    ("app.py", "# staging password: §"),
    ("app.py", 'requests.get(url, auth=("ann", "§"))'),
    ("app.log", "LoginRequest(user=ann, password=§, remember=true)"),
    ("notes.md", "- Login: admin / §"),
    ("app.yml", "passwords:\n  - §\n"),
    ("main.go", 'user, password := "ann", "§"'),
    ("Db.java", 'DriverManager.getConnection(url, "app", "§");'),
    ("local_settings.py", 'MAPS = "§"'),
    ("app.yml", "DB_PASSWORD_REPLICA: §"),
    ("app.yml", "数据库密码: §"),
]
GENERATED_PLACES = [
    ("app.log", "> Authorization: Bearer §"),
    ("app.log", "headers={'Authorization': 'Token §'}"),
    ("app.log", "Cookie: theme=dark; sid=§; lang=en"),
    ("app.log", "Set-Cookie: sid=§; Path=/; HttpOnly"),
    ("notes.txt", 'The secret for staging:\n\n  "§"'),
    ("app.log", "GET /callback?code=§&state=1"),
    ("app.log", "X-Api-Key: §"),
    ("app.log", "GET /blob?sv=2024&sig=§"),
    ("app.log", "next=%2Fapi%3Ftoken%3D§%26x"),
    ("app.yml", "dsn: https://§@errors.example.com/1"),
    ("app.yml", "hook: https://hooks.slack.com/services/T0AB1CD2E/B3FG4HI5J/§"),
    ("app.yml", "BILLING: §"),
    ("locales/en.json", '{"mapKey": "§"}'),
]
PLACES = [
    *((name, text, secret) for name, text in PLAIN_PLACES for secret in (WORD, CHOSEN, GENERATED)),
    *((name, text, secret) for name, text in CHOSEN_PLACES for secret in (CHOSEN, GENERATED)),
    *((name, text, GENERATED) for name, text in GENERATED_PLACES),
    ("app.yml", "passphrase: §\n", "correct horse battery staple"),
    ("compose.yml", "POSTGRES_PASSWORD: §\n", "postgres"),
    ("login.spec.js", "page.fill('#password', '§');", "Winter2031!"),
    ("", "k8s/db.yaml:7:  db: §\n", encoded(CHOSEN)),
    ("app.log", "password=§ ok", "harbor.Light7"),
    ("settings.py", "SECRET_KEY = '§'", "k2$(x9)w!e_7@u%(q)z#m4+r8^t1=y6&b3*n5-v0c_j8h$2g7d"),
    ("wp-config.php", "define('NONCE_KEY',   '§');", "}Qa>7 e{0|Lm<3@zT;9#k!R2 ~d8^Wv&1%Hs*4pX=6+Jc(5"),
    ("app.yml", "password: §\n", "a(b)c;d'e f#9"),
    ("app.yml", "url: postgres://app:§@db/shop\n", "p@ss/w0rd#1"),
    ("app.yml", "blob: §\n", encoded('{"user": "ann", "password": "swordfish"}')),
    ("app.log", "Authorization: Basic §", encoded("ann:swordfish")),
    ("dump.sql", "INSERT INTO users VALUES (1, '§');", "$2b$12$" + GENERATED * 2),
    ("app.log", "refused §", "glpat-" + GENERATED),
]
CONTROLS = [
    ("views.py", 'password = form["password"]'),
    ("views.py", "login(user=user, password=password)"),
    ("views.py", "password = new_password1"),
    ("views.py", "def check(password: str, token: Base64Token) -> None:"),
    ("views.py", 'PASSWORD_FIELD = "id_password"'),
    ("views.py", 'PASSWORD = "password"'),
    ("views.py", 'url = f"postgres://{user}:{password}@db/shop"'),
    ("views.py", 'headers = {"Authorization": f"Bearer {token}"}'),
    ("views.py", 'cache_key = "user_profile_v2"'),
    ("views.py", "# Pass the token to OAuth2Client, which checks the password first."),
    ("form.ts", 'errors.password = "Password is too short";'),
    ("form.ts", 'fetch(url, { credentials: "same-origin" });'),
    ("schema.graphql", "password: String!"),
    ("login.html", '<app-login [password]="typed()" :token="session1">'),
    ("User.java", """return "password='" + password + "'";"""),
    ("messages.json", '{"password": "Enter your password"}'),
    ("locales/de.json", '{"password": "Passwort", "secret": "Geheimnis"}'),
    ("config/locales/fi.yml", "fi:\n  field_password: Salasana\n"),
    ("src/texts.json", '{"password": "Kennung", "hint": "Bitte neu eingeben", "help": "Hilfe zur Anmeldung"}'),
    ("compose.yml", "POSTGRES_PASSWORD: ${DB_PASSWORD}"),
    ("compose.yml", "POSTGRES_PASSWORD_FILE: /run/secrets/db"),
    ("ci.yml", "token: ${{ secrets.GITHUB_TOKEN }}\nid-token: write\nsecrets: inherit"),
    ("values.yaml", "password: {{ .Values.password | quote }}"),
    ("k8s.yaml", "kind: Secret\nmetadata:\n  name: shop\n---\nkind: ConfigMap\ndata:\n  mode: debug\n"),
    ("k8s.yaml", "secretKeyRef:\n  name: shop\n  key: password\nsecretName: shop-tls\n"),
    ("k8s.yaml", "env:\n  - name: MODE\n    value: debug\n  - name: DB_PASSWORD\n  - value: debug\n    name: LEVEL\n"),
    ("postman.json", '[{"key":"mode","value":"debug"},{"key":"api_key"},{"value":"debug","key":"level"}]'),
    ("config.yml", "password:\n  source: keyring\nsecret:\nuser: someone\n"),
    ("setup.ini", "[db]\n  password =\n  user = someone\n"),
    ("views.py", "if password:\n    connect\n"),
    ("tickets.csv", "id,subject,state\n1,printer,open\n2,forgot password,open\n3,monitor,closed\n"),
    ("README.md", "Intro\n\nTo log in, give the password\nwhen asked, and then wait\n"),
    (".env.example", "API_KEY=your-key-here\nDB_PASSWORD=\nSECRET=<secret>"),
    ("package.json", '{"registry-auth-token": "^4.0.0"}'),
    ("README.md", "Password: required. Pass `--password` to set it, or see http://localhost:8080/@me."),
    ("run.sh", 'mysql -u root -p"$DB_PASSWORD" && docker run -u 1000:1000 -p 80:80 app'),
    ("app.log", "Failed password for root from 127.0.0.1 port 22; request_id=5f2b8c1e9d3a4f60"),
    ("", '  File "views.py", line 3\n    password = request.form.get("password")'),
]


@pytest.mark.parametrize(("name", "text", "secret"), PLACES)
def test_a_secret_is_masked(name, text, secret):
    hidden = Masks().hide(text.replace("§", secret), name)
    assert secret[:5] not in hidden
    assert secret[-5:] not in hidden


@pytest.mark.parametrize(("name", "text"), CONTROLS)
def test_what_is_no_secret_is_sent_as_it_is(name, text):
    assert Masks().hide(text, name) == text


def test_every_masked_text_comes_back_exactly():
    masks = Masks()
    for name, place, secret in PLACES:
        text = place.replace("§", secret)
        hidden = masks.hide(text, name)
        assert hidden.count("\n") == text.count("\n")
        assert masks.reveal(hidden, hidden, required=hidden) == text

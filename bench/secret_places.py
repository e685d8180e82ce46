"""For masking.py: made-up secrets in many places. Each set was written without a look at how the rules do on it."""

import base64
import random
import string

from offhand.secrets.mask import Masks

PASSWORDS = """Winter2031! bluefalcon88 c0rrect-h0rse Gx7#pLq2vv mango_Tree_41 Sup3rS3cretPw letmein2026 Kq9!zR4m
    harbor.Light7 N0tMyP@ssw0rd"""


def chosen() -> str:
    return random.choice(PASSWORDS.split())


def generated() -> str:
    return "".join(random.choices(string.ascii_letters + string.digits, k=random.choice([20, 24, 32, 40])))


def hexadecimal() -> str:
    return random.randbytes(random.choice([16, 20, 32])).hex()


def base32() -> str:
    return base64.b32encode(random.randbytes(10)).decode()


def encoded() -> str:
    return base64.b64encode(chosen().encode()).decode()


def encoded_key() -> str:
    return base64.b64encode(f"-----BEGIN RSA PRIVATE KEY-----\n{generated() * 3}".encode()).decode()


# A file's name, its text with the secret at the §, and the kind of secret.
FIRST_SET = [
    ("group_vars/all.yml", "ansible_become_pass: §", chosen),
    ("hosts", "web1 ansible_user=deploy ansible_ssh_pass=§ ansible_port=22", chosen),
    ("main.tf", 'resource "aws_db_instance" "x" {\n  username = "app"\n  password = "§"\n}', chosen),
    ("variables.tf", 'variable "db_password" {\n  type = string\n  default = "§"\n}', chosen),
    ("gradle.properties", "RELEASE_STORE_PASSWORD=§", chosen),
    ("build.gradle", "storePassword '§'", chosen),
    ("build.gradle.kts", 'keyPassword = "§"', chosen),
    ("app.service", '[Service]\nEnvironment="DB_PASSWORD=§"', chosen),
    ("wpa_supplicant.conf", 'network={\n ssid="x"\n psk="§"\n}', chosen),
    ("wg0.conf", "[Interface]\nPrivateKey = §=", generated),
    ("fstab", "//nas/share /mnt cifs username=me,password=§,uid=1000 0 0", chosen),
    ("haproxy.cfg", "  stats auth admin:§", chosen),
    ("haproxy.cfg", "  user admin insecure-password §", chosen),
    ("nginx.conf", 'proxy_set_header X-Api-Key "§";', generated),
    ("nginx.conf", 'proxy_set_header Authorization "Bearer §";', generated),
    ("httpd.conf", "SetEnv DB_PASS §", chosen),
    ("sasl_passwd", "[smtp.example.com]:587 me@example.com:§", chosen),
    ("msmtprc", "account x\npassword §", chosen),
    ("ssmtp.conf", "AuthPass=§", chosen),
    ("userlist.txt", '"app" "md5§"', hexadecimal),
    ("kafka.properties", 'sasl.jaas.config=PlainLoginModule required username="a" password="§";', chosen),
    ("odbc.ini", "[x]\nUID=sa\nPWD=§", chosen),
    ("app.config", '<add name="x" connectionString="Data Source=.;User ID=sa;Password=§" />', chosen),
    ("local.settings.json", '{"Storage":"AccountName=a;AccountKey=§==;EndpointSuffix=core"}', generated),
    ("bus.json", '{"c":"Endpoint=sb://x/;SharedAccessKeyName=Root;SharedAccessKey=§="}', generated),
    ("cache.cs", 'Connect("cache:6380,password=§,ssl=True");', chosen),
    ("celery.py", 'broker = "redis://:§@cache:6379/0"', chosen),
    ("mongo.js", 'connect("mongodb+srv://app:§@c0.example.net/db?retryWrites=true")', chosen),
    ("init.js", 'db.createUser({user: "app", pwd: "§", roles: []})', chosen),
    ("requirements.txt", "git+https://oauth2:§@git.example.com/a/b.git", generated),
    ("Jenkinsfile", "environment {\n  NEXUS_PASS = '§'\n}", chosen),
    ("Makefile", "DB_PASS ?= §", chosen),
    ("run.bat", "set DB_PASSWORD=§", chosen),
    ("x.ps1", '$env:API_TOKEN = "§"', generated),
    ("config.fish", "set -x GITLAB_TOKEN §", generated),
    ("crontab", "0 3 * * * /usr/bin/backup --pass=§ >/dev/null", chosen),
    ("k.sh", "kubectl create secret generic db --from-literal=password=§", chosen),
    ("h.sh", "helm install x y --set auth.rootPassword=§,auth.database=z", chosen),
    ("a.sh", "aws configure set aws_secret_access_key §", generated),
    ("k.sh", "keytool -list -storepass § -keystore x.jks", chosen),
    ("v.sh", "az login --service-principal -u app -p § --tenant t", chosen),
    ("l.sh", "lftp -u me,§ ftp.example.com", chosen),
    ("g.sh", "gpg --batch --passphrase § -c f", chosen),
    ("n.sh", "nmcli dev wifi connect Home password §", chosen),
    ("api.http", "GET /x\nPRIVATE-TOKEN: §", generated),
    ("a.log", '127.0.0.1 - - "GET /cb?code=§&state=1 HTTP/1.1" 200', generated),
    ("a.log", 'Parameters: {"user"=>{"email"=>"a@b.c", "password"=>"§"}}', chosen),
    ("a.log", "LoginRequest(username=ann, password=§, remember=true)", chosen),
    ("a.log", "config={Host:db User:app Password:§ Port:5432}", chosen),
    ("a.log", "level=debug msg=connect db.password=§ ok", chosen),
    ("a.log", "< set-cookie: __Host-session=§; Secure", generated),
    ("a.log", "Proxy-Authorization: Basic §", encoded),
    ("a.log", "'HTTP_COOKIE': 'csrftoken=abc; sessionid=§'", hexadecimal),
    ("a.log", "PASS §", chosen),
    ("s.har", '{"name": "x-auth-token", "value": "§"}', hexadecimal),
    ("s.har", '"cookies": [{"name": "sid", "value": "§"}]', hexadecimal),
    ("p.json", '{"key": "clientSecret",\n "type": "secret",\n "value": "§"}', generated),
    ("n.ipynb", '"source": ["api_key = \\"§\\"\\n"]', hexadecimal),
    ("t.xml", '<wsse:Password Type="http://docs.oasis-open.org/x#PasswordText">§</wsse:Password>', chosen),
    ("AndroidManifest.xml", '<meta-data android:name="com.x.API_KEY" android:value="§"/>', hexadecimal),
    ("res/values/strings.xml", '<string name="maps_api_key">§</string>', generated),
    ("NuGet.Config", '<add key="ClearTextPassword" value="§" />', chosen),
    ("x.ino", 'const char* password = "§";', chosen),
    ("x.h", '#define WIFI_PASSWORD "§"', chosen),
    ("x.rs", 'const API_KEY: &str = "§";', hexadecimal),
    ("x.swift", 'static let clientSecret = "§"', generated),
    ("x.exs", 'config :app, Repo,\n  password: "§",', chosen),
    ("x.r", 'dbConnect(drv, user="a", password="§")', chosen),
    ("x.py", 'smtp.login(sender, "§")', chosen),
    ("x.py", 'client = Client("AC123", "§")  # twilio', hexadecimal),
    ("x.php", '$db = mysqli_connect("localhost", "root", "§", "shop");', chosen),
    ("x.clj", '{:user "a" :password "§"}', chosen),
    ("seed.sql", "INSERT INTO users (name, password) VALUES ('ann', '§');", chosen),
    ("a.sql", "ALTER LOGIN sa WITH PASSWORD = N'§';", chosen),
    ("NOTES.txt", "wifi pw: §", chosen),
    ("NOTES.md", "- Login: admin / §", chosen),
    ("helm/t.yaml", "apiVersion: v1\nkind: Secret\ntype: Opaque\ndata:\n  db: §", encoded),
    ("kube.yaml", "users:\n- user:\n    client-key-data: §", encoded_key),
    ("r.cfg", "username admin privilege 15 secret 0 §", chosen),
    ("o.txt", "otpauth://totp/x?secret=§&issuer=y", base32),
    ("compose.yml", "NEO4J_AUTH: neo4j/§", chosen),
    ("compose.yml", "- RABBITMQ_ERLANG_COOKIE=§", generated),
    ("pyproject.toml", '[tool.x]\nupload-token = "§"', generated),
    ("Pulumi.dev.yaml", "config:\n  app:dbPassword: §", chosen),
]
SECOND_SET = [
    ("charts/values.yaml", 'postgresql:\n  auth:\n    postgresPassword: "§"', chosen),
    ("serverless.yml", "environment:\n  JWT_SECRET: §", hexadecimal),
    ("app.yaml", "env_variables:\n  SENDGRID_KEY: '§'", generated),
    ("fly.toml", "[env]\n  SESSION_SECRET = '§'", hexadecimal),
    (".gitlab-ci.yml", "variables:\n  DEPLOY_PASS: §", chosen),
    (".travis.yml", "env:\n  - CODECOV_TOKEN=§", hexadecimal),
    ("devcontainer.json", '"remoteEnv": {"DB_PWD": "§"}', chosen),
    ("launch.json", '"args": ["--api-key=§", "--verbose"]', generated),
    ("prometheus.yml", "basic_auth:\n  username: a\n  password: §", chosen),
    ("alertmanager.yml", "smtp_auth_password: '§'", chosen),
    ("grafana.ini", "[security]\nadmin_password = §", chosen),
    ("filebeat.yml", 'output.elasticsearch:\n  api_key: "id:§"', generated),
    ("logstash.conf", 'jdbc_password => "§"', chosen),
    ("rclone.conf", "[r]\ntype = b2\nkey = §", generated),
    ("pgbouncer.ini", "shop = host=db port=5432 user=app password=§", chosen),
    ("mosquitto.conf", "remote_password §", chosen),
    ("zabbix.conf", "DBPassword=§", chosen),
    ("sssd.conf", "ldap_default_authtok = §", chosen),
    ("ipsec.conf", '1.2.3.4 : PSK "§"', chosen),
    ("hostapd.conf", "wpa_passphrase=§", chosen),
    ("cloud-init.yml", "chpasswd:\n  list: |\n    ubuntu:§", chosen),
    ("preseed.cfg", "d-i passwd/root-password password §", chosen),
    ("Vagrantfile", 'config.ssh.password = "§"', chosen),
    ("persistence.xml", '<property name="jakarta.persistence.jdbc.password" value="§"/>', chosen),
    ("server.xml", '<Connector keystorePass="§" />', chosen),
    ("pom.xml", "<flyway.password>§</flyway.password>", chosen),
    ("unattend.xml", "<Password>\n  <Value>§</Value>\n</Password>", chosen),
    ("application.conf", 'db.default.password="§"', chosen),
    ("alembic.ini", "sqlalchemy.url = mysql+pymysql://app:§@db/shop", chosen),
    ("schema.prisma", 'url = "sqlserver://db:1433;database=x;user=sa;password=§;encrypt=true"', chosen),
    ("queue.rb", 'Bunny.new("amqps://guest:§@mq/vhost")', chosen),
    ("knexfile.js", 'connection: { host: "db", user: "app", password: `§` }', chosen),
    ("Program.cs", 'new NetworkCredential("ann", "§")', chosen),
    ("Main.kt", 'private val apiToken: String = "§"', generated),
    ("main.go", 'req.SetBasicAuth("admin", "§")', chosen),
    ("main.go", 'req.Header.Set("X-API-Key", "§")', hexadecimal),
    ("api.ts", 'headers: { "x-functions-key": "§" }', generated),
    ("jwt.js", 'jwt.sign(payload, "§", { expiresIn: "1h" })', hexadecimal),
    ("app.py", 'app.secret_key = b"§"', hexadecimal),
    ("app.py", 'Fernet(b"§=")', generated),
    ("ftp.py", 'ftp.login(user="ann", passwd="§")', chosen),
    ("main.dart", "const String kApiKey = '§';", generated),
    ("q.pl", 'DBI->connect($dsn, "app", "§");', chosen),
    ("m.vb", 'Dim pwd As String = "§"', chosen),
    ("s.lua", 'local redis_auth = "§"', chosen),
    ("up.sh", "docker run -e MYSQL_ROOT_PASSWORD=§ -d mysql", chosen),
    ("g.sh", 'curl -H "X-Vault-Token: §" $ADDR', generated),
    ("g.sh", "curl -d 'grant_type=password&client_secret=§' $URL", generated),
    ("g.sh", """curl -d '{"password":"§"}' $URL""", chosen),
    ("w.sh", "wget --ftp-user=a --ftp-password=§ ftp://x", chosen),
    ("r.sh", "xfreerdp /u:ann /p:§ /v:host", chosen),
    ("n.sh", "npm config set //registry.example/:_authToken §", generated),
    ("h.sh", "heroku config:set SECRET_TOKEN=§", hexadecimal),
    ("s.sh", "useradd -m -p § deploy", chosen),
    ("i.sh", "influx -username a -password §", chosen),
    ("e.log", "ERROR could not connect to postgres://app:§@db:5432/shop", chosen),
    ("e.log", "Environment: {'PATH': '/bin', 'SMTP_PASSWORD': '§'}", chosen),
    ("e.log", "+ export API_SECRET=§", generated),
    ("e.log", '{"level":"info","headers":{"cookie":"connect.sid=s%3A§"}}', generated),
    ("e.log", "DEBUG http-outgoing-0 >> Authorization: Basic §", encoded),
    ("e.log", "sudo: ann : COMMAND=/usr/bin/mysql -uroot -p§", chosen),
    ("e.log", "wss://x/socket?access_token=§&vsn=2", generated),
    ("README.md", "export OPENWEATHER_APPID=§", hexadecimal),
    ("HANDOVER.md", "| Grafana | admin | password: `§` |", chosen),
]


def report(seed):
    random.seed(seed)
    for places in (FIRST_SET, SECOND_SET):
        sent = 0
        for name, text, make in places:
            secret = make()
            hidden = Masks().hide(text.replace("§", secret) + "\n", name)
            if secret[:6] in hidden or secret[-6:] in hidden:
                sent += 1
                print(f"sent: {name}: {hidden!r}")
        print(f"{len(places) - sent} of {len(places)} masked")

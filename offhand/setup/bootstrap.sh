# Sourced by the top-level scripts, which set $root: puts offhand and its dependencies in the clone's .venv.

python="$root/.venv/bin/python"

find_uv() {
    UV=$(command -v "${UV:-uv}" || echo "$root/.uv/bin/uv")
    export UV
    "$UV" --version >/dev/null 2>&1 && return
    echo "Installing uv in $root/.uv ..." >&2
    UV="$root/.uv/bin/uv"
    rm -rf "$root/.uv"
    # Debian's Python may have pip without venv, or the reverse.
    if python3 -m venv "$root/.uv" >/dev/null 2>&1; then
        "$root/.uv/bin/python" -m pip install --quiet --disable-pip-version-check uv >&2 && return
    else
        python3 -m pip install --quiet --upgrade --target "$root/.uv" uv >&2 && return
    fi
    echo "Could not install uv. Install it yourself, or Python 3 with venv and pip, and run this again." >&2
    exit 1
}

# $1 is what to install: the clone, with any extras.
bootstrap() {
    find_uv
    # With the path in it, a clone that has moved is installed again.
    wanted="$root $1 $(cksum <"$root/pyproject.toml")"
    [ -x "$python" ] && grep -qxF "$wanted" "$root/.venv/installed" 2>/dev/null && return
    echo "Installing offhand's dependencies in $root/.venv ..." >&2
    (
        cd "$root" || exit
        # An earlier try may have left an environment of a Python that is too new.
        if [ ! -x "$python" ] || [ -d .venv/lib/python3.15 ]; then
            "$UV" venv --quiet --clear --python ">=3.11,<3.15" .venv || exit
        fi
        "$UV" pip install --quiet --python "$python" --editable "$1"
    ) >&2 || exit 1
    echo "$wanted" >"$root/.venv/installed"
}

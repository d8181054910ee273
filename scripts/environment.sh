# Source this, from bash, to install and build what the checkout needs and to enter it.
#
#   OLNT_ENV     the folder for all that is installed and built; .venv-olnt in the checkout
#   OLNT_STACK   newest or oldest, to use those ROS 2 wheels even where a ROS 2 is sourced
#   OLNT_TESTS   1, to install what the tests and the node benchmarks need too

olnt_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
olnt_stack=${OLNT_STACK:-${ROS_DISTRO:-newest}}
olnt_env=$(realpath -m "${OLNT_ENV:-$olnt_root/.venv-olnt}")/$olnt_stack
olnt_space=$olnt_env/workspace-$(cksum <<<"$olnt_root" | cut -d' ' -f1)

olnt_has_wheels() { [[ -f $olnt_root/scripts/requirements/$olnt_stack.txt ]]; }

# olnt_once WHAT FUNCTION INPUT...: run FUNCTION, quietly, unless it has run on these inputs.
olnt_once() {
  local what=$1 step=$2 done
  shift 2
  done=$olnt_env/done/$step-$(cat "$@" | cksum | cut -d' ' -f1)
  [[ -e $done ]] && return
  echo "$what ..." >&2
  if ! "$step" >"$olnt_env/$step.log" 2>&1; then
    tail -n 30 "$olnt_env/$step.log" >&2
    echo "$what failed: see $olnt_env/$step.log" >&2
    return 1
  fi
  touch "$done"
}

olnt_install() {
  local venv=$olnt_env/venv pip=$olnt_env/venv/bin/pip extra= wanted
  if olnt_has_wheels; then
    { [[ $olnt_stack == oldest ]] && PYENV_VERSION=3.10 python3.10 -m venv "$venv"; } ||
      python3 -m venv "$venv" || return
    wanted=(-r "$olnt_root/scripts/requirements/$olnt_stack.txt")
  else
    python3 -m venv --system-site-packages "$venv" || return
    # docs/install.md says why.
    wanted=("coverage>=7.6.1" "numpy==$(python3 -c 'import numpy; print(numpy.__version__)')")
  fi
  # The scoring library in the test extra wants the newest NumPy; its tests skip without it.
  [[ -n ${OLNT_TESTS:-} ]] && wanted+=(pytest hypothesis tabulate) && [[ $olnt_stack == newest ]] &&
    extra='[test]'
  # Only the dependencies stay: the package itself comes from the checkout.
  "$pip" install --prefer-binary "${wanted[@]}" -e "$olnt_root$extra" &&
    "$pip" uninstall -y olnt_ros || return
  # That library also brings the OpenCV that needs a desktop, over the one that does not.
  if [[ -n $extra ]]; then
    "$pip" uninstall -y opencv-python &&
      "$pip" install --force-reinstall --no-deps "opencv-python-headless<6" || return
  fi
  # The wheels name their build host's Python.
  ! olnt_has_wheels || sed -i 's|"/opt/python/[^"]*"|""|' "$venv"/share/*/cmake/*.cmake
}

# olnt_colcon SOURCE SPACE
olnt_colcon() {
  colcon --log-base "$2/log" build --base-paths "$1" --build-base "$2/build" \
    --install-base "$2/install" --cmake-args -DBUILD_TESTING=OFF --no-warn-unused-cli
}

olnt_build_vision_msgs() {
  python "$olnt_root/scripts/write_vision_msgs.py" "$olnt_env/vision_msgs/source" &&
    olnt_colcon "$olnt_env/vision_msgs/source" "$olnt_env/vision_msgs"
}

# From a copy: CMake refuses NumPy's headers if they lie inside the source folder.
olnt_build() {
  rm -rf "$olnt_space"/{source,install} && mkdir -p "$olnt_space/source" &&
    cp -a "$olnt_root"/{CMakeLists.txt,package.xml,config,launch,msg,olnt_ros,scripts,srv} "$olnt_space/source" &&
    olnt_colcon "$olnt_space/source" "$olnt_space"
}

# olnt_use PREFIX: what colcon's local_setup.bash does, which fails if the path has a space.
olnt_use() {
  local modules
  modules=$(find "$1" -type d -name '*-packages')
  export AMENT_PREFIX_PATH=$1:$AMENT_PREFIX_PATH PYTHONPATH=$modules:$PYTHONPATH PATH=$1/bin:$PATH
  export CMAKE_PREFIX_PATH=$1${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  export LD_LIBRARY_PATH=$1/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

olnt_stay_on_this_machine() {
  unset ROS_STATIC_PEERS ROS_DISCOVERY_SERVER
  export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=$((20 + $$ % 80))
  [[ ${ROS_DISTRO:-} != humble ]] || export ROS_LOCALHOST_ONLY=1
}

olnt_enter() {
  olnt_once "Installing the Python packages (about a minute)" olnt_install <(echo "${OLNT_TESTS:-}") \
    "$olnt_root"/{setup.py,scripts/requirements/*} || return
  . "$olnt_env/venv/bin/activate"
  export PYTHONPATH=$olnt_root${PYTHONPATH:+:$PYTHONPATH}
  if olnt_has_wheels; then
    export AMENT_PREFIX_PATH=$VIRTUAL_ENV CMAKE_PREFIX_PATH=$VIRTUAL_ENV PYTHONPATH=$olnt_root
    unset ROS_DISTRO COLCON_PREFIX_PATH LD_LIBRARY_PATH _ROS_WHEELS_BOOTSTRAP_COMPLETE
    olnt_once "Building vision_msgs (about a minute)" olnt_build_vision_msgs \
      "$olnt_root"/{scripts/write_vision_msgs.py,olnt_ros/io/definitions.py} || return
    olnt_use "$olnt_env/vision_msgs/install/vision_msgs"
  fi
  olnt_once "Building olnt_ros" olnt_build <(echo "$olnt_space") \
    "$olnt_root"/{CMakeLists.txt,package.xml,scripts/executable,msg/*,srv/*,config/*,launch/*.*} || return
  olnt_use "$olnt_space/install/olnt_ros"
  # The checkout comes first, so that an edit to the Python code needs no new build.
  export PYTHONPATH=$olnt_root:$PYTHONPATH
}

mkdir -p "$olnt_env/done" && touch "$olnt_env/COLCON_IGNORE" &&
  { flock 9 && olnt_enter; } 9>"$olnt_env/lock"

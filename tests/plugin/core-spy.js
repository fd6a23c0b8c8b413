// Watches the WebAssembly core from outside the plugin. Import it before the plugin is loaded.
const { Instance } = WebAssembly

export const core = {
  /** Of the instance that runs the newest limiter; others only check a config. */
  memory: undefined,
  /** Runs before each call into the core, and may throw in its place. */
  beforeCall: undefined,
}

WebAssembly.Instance = function (module, imports) {
  const { exports } = new Instance(module, imports)
  const spy = (name, exported) => (...args) => {
    if (name === 'arl_limiter_new') core.memory = exports.memory
    core.beforeCall?.()
    return exported(...args)
  }
  return {
    exports: Object.fromEntries(Object.entries(exports)
      .map(([name, value]) => [name, typeof value === 'function' ? spy(name, value) : value])),
  }
}

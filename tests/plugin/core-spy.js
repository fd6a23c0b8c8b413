// Watches the WebAssembly core from outside the plugin. Import it before the plugin is loaded.
const { Instance } = WebAssembly

export const core = {
  /** Of each instance, oldest first. */
  memories: [],
  /** Runs before each call into the core, and may throw in its place. */
  beforeCall: undefined,
}

WebAssembly.Instance = function (module, imports) {
  const { exports } = new Instance(module, imports)
  core.memories.push(exports.memory)
  const spy = (name, exported) => (...args) => {
    core.beforeCall?.(name)
    return exported(...args)
  }
  return {
    exports: Object.fromEntries(Object.entries(exports)
      .map(([name, value]) => [name, typeof value === 'function' ? spy(name, value) : value])),
  }
}

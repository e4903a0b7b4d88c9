local M = {}

local INSTALL = {
  'Run `pipx install .` in a clone of the bash2com repository, then restart Neovim.',
  "Or name the server: vim.lsp.config('bash2com', { cmd = { '/path/to/bash2com-lsp' } })",
}

local function check_server()
  local command = vim.lsp.config.bash2com.cmd
  if type(command) ~= 'table' then
    return vim.health.info('The server is started by a function of yours.')
  end
  if vim.fn.executable(command[1]) == 0 then
    return vim.health.error(('`%s` was not found.'):format(command[1]), INSTALL)
  end
  local result = vim.system(vim.list_extend({ unpack(command) }, { '--version' })):wait(10000)
  if result.code == 0 then
    vim.health.ok(('%s at %s'):format(vim.trim(result.stdout), vim.fn.exepath(command[1])))
  else
    vim.health.error(('`%s` does not start: %s'):format(command[1], result.stderr), INSTALL)
  end
end

local function check_client(client)
  local response = client:request_sync('bash2com/status', nil, 10000)
  local status = response and response.result
  if not status then
    vim.health.error('The server does not answer.', 'See `:checkhealth vim.lsp` for its log.')
  elseif status.state == 'ready' then
    vim.health.ok(('Model %s on %s: %s'):format(status.model, status.device, status.reason))
  elseif status.state == 'loading' then
    vim.health.info('The model is still loading.')
  else
    vim.health.error(status.reason, 'Run `bash2com doctor`.')
  end
end

function M.check()
  vim.health.start('bash2com')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or later is needed.')
  end
  check_server()
  local clients = vim.lsp.get_clients({ name = 'bash2com' })
  if #clients == 0 then
    vim.health.info("No server is running. Call vim.lsp.enable('bash2com') and open a script.")
  end
  for _, client in ipairs(clients) do
    check_client(client)
  end
end

return M
